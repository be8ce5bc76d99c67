package main

import (
	"github.com/KimMachineGun/automemlimit/memlimit"
)

// limitMemory makes the garbage collector work harder near the container's
// limit, rather than let the process be killed there. GOMEMLIMIT overrides it.
func limitMemory() {
	// Outside a cgroup there is no limit to take, which is no fault.
	_, _ = memlimit.Set()
}
