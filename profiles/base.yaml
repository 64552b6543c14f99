# Every profile has these facts, unless it writes others.
skipNodes:
  # Fargate runs no DaemonSets, and Auto Mode has a hidden plugin of its own.
  eks.amazonaws.com/compute-type: [auto, fargate]
