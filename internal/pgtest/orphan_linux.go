package pgtest

import "syscall"

// dieWithParent makes a server shut down at once if the test is killed or times out.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGQUIT }
