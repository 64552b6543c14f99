package dirlock

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/windows"
)

// try creates an event that is named after the directory's file ID, since Windows cannot lock a directory. The
// process that created the event holds the lock. Windows removes the event when its last handle is closed.
func try(dir string) (release func(), err error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var id windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &id); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	name := fmt.Sprintf(`Global\gpuloom-%x-%x-%x`, id.VolumeSerialNumber, id.FileIndexHigh, id.FileIndexLow)
	event, err := windows.CreateEvent(nil, 0, 0, windows.StringToUTF16Ptr(name))
	switch {
	case errors.Is(err, windows.ERROR_ALREADY_EXISTS):
		return nil, errors.Join(errHeld, windows.CloseHandle(event))
	case errors.Is(err, windows.ERROR_ACCESS_DENIED): // Another user has it.
		return nil, errHeld
	case err != nil:
		return nil, fmt.Errorf("%s: cannot lock it against other runs: %w", dir, err)
	}
	return func() { _ = windows.CloseHandle(event) }, nil
}
