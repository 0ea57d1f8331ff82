package pgwire

import (
	"io"
	"net"
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// relayToOracle returns a loopback port that leads to the oracle's Unix socket, which Java cannot use.
func (s *store) relayToOracle(t *testing.T) string {
	config, err := pgconn.ParseConfig(s.theirs(t, ""))
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	network, address := pgconn.NetworkAddress(config.Host, config.Port)
	pump := func(to, from net.Conn) {
		// Either side's failure shows in the client's output.
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if oracle, err := net.Dial(network, address); err == nil {
				go pump(client, oracle)
				go pump(oracle, client)
			}
		}
	}()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
