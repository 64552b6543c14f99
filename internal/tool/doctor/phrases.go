package doctor

// What the rendered scripts say, in their logs and termination messages.
const (
	noHostDriver       = "there is no nvidia-smi"
	driverAnswers      = "the driver answers, but"
	wrongToolkitKernel = "lacks the node's kernel"
	toolkitUnfinished  = "nvidia-toolkit pod has not finished"
	toolkitInstalling  = "the toolkit is not installed yet"
)
