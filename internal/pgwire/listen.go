package pgwire

import (
	"errors"
	"net"
	"strings"
	"syscall"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// DefaultAddress is on loopback, and beside the port that a live PostgreSQL has.
const DefaultAddress = "127.0.0.1:5433"

// Resolve returns the one address that HOST:PORT, a HOST or a PORT stands for,
// unless listening there would expose the data in a way that config does not allow.
func (config Config) Resolve(address string) (*net.TCPAddr, error) {
	defaultHost, defaultPort, _ := net.SplitHostPort(DefaultAddress)
	host, port, err := net.SplitHostPort(address)
	switch {
	case address == "":
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "the address is empty").WithHint(addressHint)
	case strings.Trim(address, "0123456789") == "":
		host, port = defaultHost, address
	case err != nil:
		host, port = strings.Trim(address, "[]"), defaultPort
	}
	if host == "*" {
		host = ""
	}
	resolved, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(host, port))
	switch {
	case err != nil:
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid address %q: %v", address, err).WithHint(addressHint)
	case resolved.IP.IsLoopback():
	case config.Password == "":
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "--no-password is allowed only on loopback, and other hosts can reach %q", address).
			WithHint("Leave --no-password out, or listen on 127.0.0.1.")
	case config.Certificate == nil && !config.Insecure:
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "other hosts can reach %q, so it needs TLS", address).
			WithHint("Give --tls-cert and --tls-key, or --insecure to send the data unencrypted.")
	}
	return resolved, nil
}

const addressHint = "Give --listen as HOST:PORT, such as " + DefaultAddress + "."

// Listen binds an address that Resolve returned.
func Listen(address *net.TCPAddr) (*net.TCPListener, error) {
	// Otherwise 0.0.0.0 would take in IPv6 too.
	network := "tcp"
	if address.IP.To4() != nil {
		network = "tcp4"
	}
	listener, err := net.ListenTCP(network, address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, sqlstate.Errorf(sqlstate.ObjectInUse, "another program listens on %s", address).
			WithHint("Choose another port with --listen. Port 0 takes any that is free.")
	}
	if err != nil {
		return nil, sqlstate.Errorf(sqlstate.SystemError, "%v", err).WithHint(addressHint)
	}
	return listener, nil
}
