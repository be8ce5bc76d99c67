package program

import (
	"os"
	"os/exec"
	"syscall"
)

// dieWithParent covers the ends that run no cleanup: a panic, a timeout, SIGKILL.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

// lock waits until no other caller, in any process, holds path.
func lock(t T, path string) (unlock func()) {
	t.Helper()
	file, err := os.Open(path)
	Check(t, err, "locking "+path)
	Check(t, syscall.Flock(int(file.Fd()), syscall.LOCK_EX), "locking "+path)
	return func() { closeQuietly(file) }
}
