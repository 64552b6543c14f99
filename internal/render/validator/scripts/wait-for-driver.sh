#!/bin/sh
. /gpuloom/wait.sh
. /gpuloom/driver.sh

wait_for 'the driver' driver_answers
