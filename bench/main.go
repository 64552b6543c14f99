//go:build linux

// Command bench pairs gpuloom render with helm template on NVIDIA's operator chart.
//
// Usage: bench GPULOOM SPEC CHART
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/gpuloom/gpuloom/internal/model/lists"
)

const (
	warmUps, runs = 5, 61
	leastSpeedUp  = 5
	mostMemory    = 0.6
)

// sample is one run's wall time and peak resident memory.
type sample struct{ milliseconds, mebibytes float64 }

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: bench GPULOOM SPEC CHART")
	}
	var ourRuns, helmRuns []sample
	// Taking turns exposes both to the same noise.
	for range warmUps + runs {
		ourRuns = append(ourRuns, measure(os.Args[1], "render", os.Args[2]))
		helmRuns = append(helmRuns, measure("helm", "template", os.Args[3]))
	}
	ours, helm := median(ourRuns[warmUps:]), median(helmRuns[warmUps:])
	speedUp, memory := helm.milliseconds/ours.milliseconds, ours.mebibytes/helm.mebibytes
	fmt.Printf("gpuloom render  %6.1f ms  %5.1f MiB\n", ours.milliseconds, ours.mebibytes)
	fmt.Printf("helm template   %6.1f ms  %5.1f MiB\n", helm.milliseconds, helm.mebibytes)
	fmt.Printf("%.1f times as fast, in %.2f of the memory (medians of %d runs each)\n", speedUp, memory, runs)
	if speedUp < leastSpeedUp || memory > mostMemory {
		log.Fatalf("the target is %d times as fast, in %.1f of the memory", leastSpeedUp, mostMemory)
	}
}

func measure(program string, args ...string) sample {
	command := exec.Command(program, args...)
	command.Stderr = os.Stderr
	start := time.Now()
	if err := command.Run(); err != nil {
		log.Fatalf("%s: %v", command, err)
	}
	return sample{
		milliseconds: time.Since(start).Seconds() * 1000,
		mebibytes:    float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024,
	}
}

func median(samples []sample) sample {
	middle := func(of func(sample) float64) float64 {
		return slices.Sorted(slices.Values(lists.Map(samples, of)))[len(samples)/2]
	}
	return sample{middle(func(s sample) float64 { return s.milliseconds }), middle(func(s sample) float64 { return s.mebibytes })}
}
