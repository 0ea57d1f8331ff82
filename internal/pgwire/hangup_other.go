//go:build !linux

package pgwire

import "net"

// hasHungUp cannot tell here, so a client's absence shows at the next write.
func hasHungUp(net.Conn) bool { return false }
