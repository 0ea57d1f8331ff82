package pgwire

import (
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/sql/guc"
)

// What a first packet may have in place of a protocol version.
const (
	cancelRequest = 1234<<16 | 5678
	tlsRequest    = 1234<<16 | 5679
	gssRequest    = 1234<<16 | 5680
)

// The bytes in a cancel key, before protocol 3.2 and from it on.
const shortKey, longKey = 4, 32

func violation(format string, args ...any) *sqlstate.Error {
	return sqlstate.Errorf(sqlstate.ProtocolViolation, format, args...)
}

// logIn takes a connection from its first byte to ReadyForQuery. It returns io.EOF for one that has no more to say.
func (c *session) logIn() error {
	packet, err := c.negotiateEncryption()
	if err != nil {
		return err
	}
	version := binary.BigEndian.Uint32(packet)
	if version == cancelRequest {
		var request pgproto3.CancelRequest
		if request.Decode(packet) == nil {
			c.server.cancel(int32(request.ProcessID), request.SecretKey)
		}
		return io.EOF
	}
	if c.server.tls != nil && c.stream == c.plain {
		return sqlstate.Errorf(sqlstate.InvalidAuthorizationSpecification, "this server takes only connections with TLS").WithHint("Connect with sslmode=require.")
	}
	parameters, err := c.negotiateVersion(version, packet)
	if err != nil {
		return err
	}
	c.input = metered{Reader: c.stream, pool: c.server.engine.Pool()}
	c.backend = pgproto3.NewBackend(&c.input, nil)
	c.backend.SetMaxBodyLen(maxLoginMessage)
	if err := c.authenticate(parameters["user"]); err != nil {
		return err
	}
	c.send(&pgproto3.AuthenticationOk{})
	c.cancelKey = make([]byte, shortKey)
	if version >= pgproto3.ProtocolVersion32 {
		c.cancelKey = make([]byte, longKey)
	}
	_, _ = rand.Read(c.cancelKey) // It never fails.
	if err := c.connect(parameters); err != nil {
		return err
	}
	c.backend.SetMaxBodyLen(maxMessage)
	c.conn.Report(c.sendParameter)
	c.send(&pgproto3.BackendKeyData{ProcessID: uint32(c.conn.ProcessID()), SecretKey: c.cancelKey})
	c.ready()
	return c.socket.SetDeadline(time.Time{})
}

// negotiateEncryption returns the first packet that does not ask for encryption. Packets are read
// with no buffer, so that nothing sent before the handshake can pass for what was sent after it.
func (c *session) negotiateEncryption() ([]byte, error) {
	for asked := map[uint32]bool{}; ; {
		var header [4]byte
		if _, err := io.ReadFull(c.stream, header[:]); err != nil {
			return nil, err
		}
		if header[0] == tlsHandshake && len(asked) == 0 && c.stream == c.plain {
			if err := c.acceptDirectTLS(header[:]); err != nil {
				return nil, err
			}
			continue
		}
		length := binary.BigEndian.Uint32(header[:])
		if length < 8 || length > maxLoginMessage {
			return nil, violation("invalid length of startup packet")
		}
		packet := make([]byte, length-4)
		if _, err := io.ReadFull(c.stream, packet); err != nil {
			return nil, err
		}
		request := binary.BigEndian.Uint32(packet)
		if request != tlsRequest && request != gssRequest || asked[request] || c.stream != c.plain {
			return packet, nil
		}
		asked[request] = true
		answer := "N"
		if request == tlsRequest && c.server.tls != nil {
			answer, c.stream = "S", tls.Server(c.plain, c.server.tls)
		}
		if _, err := io.WriteString(c.socket, answer); err != nil {
			return nil, err
		}
	}
}

// tlsHandshake starts a TLS record, and no startup packet, which would be too long.
const tlsHandshake = 0x16

// resumed is a connection whose first bytes have been read, and are read again.
type resumed struct {
	net.Conn
	reader io.Reader
}

func (r resumed) Read(into []byte) (int, error) { return r.reader.Read(into) }

// acceptDirectTLS serves sslnegotiation=direct. The client must name the protocol, so that one meant for another service gets no further.
func (c *session) acceptDirectTLS(first []byte) error {
	if c.server.tls == nil {
		return io.EOF
	}
	secured := tls.Server(resumed{c.plain, io.MultiReader(bytes.NewReader(first), c.plain)}, c.server.tls)
	if secured.Handshake() != nil {
		return io.EOF
	}
	c.stream = secured
	if secured.ConnectionState().NegotiatedProtocol == "" {
		return violation("received direct SSL connection request without ALPN protocol negotiation extension")
	}
	return nil
}

// negotiateVersion returns a startup packet's parameters, and tells the client what of it is not known here.
func (c *session) negotiateVersion(version uint32, packet []byte) (map[string]string, error) {
	if version>>16 != pgproto3.ProtocolVersion30>>16 {
		return nil, sqlstate.Errorf(sqlstate.FeatureNotSupported,
			"unsupported frontend protocol %d.%d: server supports 3.0 to 3.2", version>>16, version&0xffff)
	}
	// The packet's layout is the same in every minor version, but the decoder knows only two.
	binary.BigEndian.PutUint32(packet, pgproto3.ProtocolVersion30)
	var startup pgproto3.StartupMessage
	if err := startup.Decode(packet); err != nil {
		return nil, violation("invalid startup packet layout")
	}
	var extensions []string
	for _, name := range slices.Sorted(maps.Keys(startup.Parameters)) {
		if strings.HasPrefix(name, "_pq_.") {
			extensions = append(extensions, name)
			delete(startup.Parameters, name)
		}
	}
	if version > pgproto3.ProtocolVersion32 || extensions != nil {
		c.send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: min(version, pgproto3.ProtocolVersion32), UnrecognizedOptions: extensions})
	}
	return startup.Parameters, nil
}

func (c *session) connect(parameters map[string]string) error {
	assignments, err := splitOptions(parameters["options"])
	if err != nil {
		return err
	}
	database := c.server.config.Database
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		switch value := parameters[name]; name {
		case "user", "options":
		case "database":
			if value != "" {
				database = value
			}
		case "replication":
			if err := conn.CheckNoReplication(value); err != nil {
				return err
			}
		default:
			assignments = append(assignments, guc.Assignment{Name: name, Value: value})
		}
	}
	if c.conn, err = c.server.engine.Accept(database, parameters["user"], assignments); err != nil {
		return err
	}
	return c.server.register(c)
}

// splitOptions reads what PGOPTIONS holds: "-c name=value" and "--name=value".
func splitOptions(options string) (assignments []guc.Assignment, err error) {
	for words := splitWords(options); len(words) > 0; words = words[1:] {
		setting := words[0]
		switch {
		case setting == "-c" && len(words) > 1:
			words = words[1:]
			setting = words[0]
		case strings.HasPrefix(setting, "-c") || strings.HasPrefix(setting, "--"):
			setting = setting[2:]
		default:
			setting = ""
		}
		name, value, hasValue := strings.Cut(setting, "=")
		if !hasValue {
			return nil, sqlstate.Errorf(sqlstate.SyntaxError, "invalid command-line argument for server process: %s", words[0]).
				WithHint("Give each option as -c name=value.")
		}
		assignments = append(assignments, guc.Assignment{Name: strings.ReplaceAll(name, "-", "_"), Value: value})
	}
	return assignments, nil
}

// splitWords cuts at white space that has no backslash before it.
func splitWords(text string) (words []string) {
	var word []byte
	for i := 0; i <= len(text); i++ {
		switch {
		case i < len(text)-1 && text[i] == '\\':
			i++
			word = append(word, text[i])
		case i < len(text) && (text[i] > unicode.MaxASCII || !unicode.IsSpace(rune(text[i]))):
			word = append(word, text[i])
		case word != nil:
			words, word = append(words, string(word)), nil
		}
	}
	return words
}
