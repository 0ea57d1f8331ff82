//go:build !linux

package pgwire

import "net"

// hasHungUp cannot tell here, so a client's absence shows at the next write.
func hasHungUp(net.Conn) bool { return false }

func awaiter(net.Conn) func() bool { return func() bool { return false } }
