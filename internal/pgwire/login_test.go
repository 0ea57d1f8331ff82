package pgwire

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/sql/guc"
)

// Resolve binds nothing, and none of these is a name to look up.
func TestAddressesThatNeedProtection(t *testing.T) {
	open, guarded := Config{}, Config{Password: password}
	insecure, encrypted := Config{Password: password, Insecure: true}, Config{Password: password, Certificate: &tls.Certificate{}}
	for address, want := range map[string]string{
		"127.0.0.1:6000": "127.0.0.1:6000", "6000": "127.0.0.1:6000", "127.0.0.2": "127.0.0.2:5433", "[::1]:1": "[::1]:1", "::1": "[::1]:5433",
	} {
		if got, err := open.Resolve(address); err != nil || got.String() != want {
			t.Errorf("%s is %v (%v), want %s", address, got, err, want)
		}
	}
	for _, address := range []string{"0.0.0.0:5433", ":5433", "*:5433", "*", "[::]:5433", "192.0.2.1:5433"} {
		for i, config := range []Config{open, {Insecure: true}, {Certificate: &tls.Certificate{}}, guarded, insecure, encrypted} {
			if _, err := config.Resolve(address); (err == nil) != (i >= 4) {
				t.Errorf("%s with %+v: %v", address, config, err)
			}
		}
	}
	for _, address := range []string{"", "99999", "127.0.0.1:-1"} {
		if _, err := encrypted.Resolve(address); !sqlstate.Is(err, sqlstate.InvalidParameterValue) {
			t.Errorf("%q: %v", address, err)
		}
	}
}

func FuzzSplitOptions(f *testing.F) {
	const usual = `-c a=1  -cb=x\ y --c-d=\\`
	if got, err := splitOptions(usual); err != nil || !slices.Equal(got, []guc.Assignment{{Name: "a", Value: "1"}, {Name: "b", Value: "x y"}, {Name: "c_d", Value: `\`}}) {
		f.Errorf("got %q (%v)", got, err)
	}
	for _, seed := range []string{usual, "-c", `\`, "-", "--="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, options string) {
		if _, err := splitOptions(options); err != nil && !sqlstate.Is(err, sqlstate.SyntaxError) {
			t.Error(err)
		}
	})
}

func (s *served) dial(t *testing.T) (net.Conn, *pgproto3.Frontend) {
	socket, err := net.Dial("tcp", "127.0.0.1:"+s.port)
	must(t, err)
	t.Cleanup(func() { _ = socket.Close() }) // The server may have hung up.
	must(t, socket.SetDeadline(time.Now().Add(time.Minute)))
	return socket, pgproto3.NewFrontend(socket, socket)
}

// requireFatal reads up to an error, and then the end of the connection.
func requireFatal(t *testing.T, client *pgproto3.Frontend, want sqlstate.Code) {
	t.Helper()
	for {
		message, err := client.Receive()
		must(t, err)
		if e, isError := message.(*pgproto3.ErrorResponse); isError {
			if _, err := client.Receive(); e.Severity != "FATAL" || e.Code != string(want) || err == nil {
				t.Errorf("got %+v and then %v, want SQLSTATE %s and the end", e, err, want)
			}
			return
		}
	}
}

func (s *store) testLogin(t *testing.T) {
	for more, want := range map[string]sqlstate.Code{
		"password=wrong": sqlstate.InvalidPassword, "password=''": sqlstate.InvalidPassword, "password=wrong dbname=missing": sqlstate.InvalidPassword,
		"dbname=missing": sqlstate.InvalidCatalogName, "options='-c work_mem=lots'": sqlstate.InvalidParameterValue,
		"no_such_thing=1": sqlstate.UndefinedObject, "options=-x": sqlstate.SyntaxError, "replication=true": sqlstate.FeatureNotSupported,
		"replication=database": sqlstate.FeatureNotSupported, "replication=o": sqlstate.InvalidParameterValue,
	} {
		_, err := pgconn.Connect(t.Context(), s.ours.conninfo(more))
		requireCode(t, err, want)
	}

	const options = `options='-c search_path=a,\\ b --extra-float-digits=2' TimeZone=Asia/Tokyo application_name=me max_protocol_version=3.2`
	ours, theirs := connect(t, s.ours.conninfo(options+" user=anyone")), connect(t, s.theirs(t, options))
	for name := range strings.FieldsSeq(`application_name client_encoding DateStyle in_hot_standby integer_datetimes IntervalStyle is_superuser
		scram_iterations search_path server_encoding session_authorization standard_conforming_strings TimeZone`) {
		if got, want := ours.ParameterStatus(name), theirs.ParameterStatus(name); got != want {
			t.Errorf("%s is reported as %q, want %q", name, got, want)
		}
	}
	if got := valueOf(t, ours, "SET extra_float_digits = 0; RESET ALL; SHOW extra_float_digits"); got != "2" || len(ours.SecretKey()) != longKey {
		t.Errorf("RESET restored %s, and the key has %d bytes", got, len(ours.SecretKey()))
	}

	_, client := s.ours.dial(t)
	client.Send(&pgproto3.StartupMessage{ProtocolVersion: 3<<16 | 9999, Parameters: map[string]string{"user": "u", "_pq_.later": "1"}})
	must(t, client.Flush())
	reply, err := client.Receive()
	must(t, err)
	if got, ok := reply.(*pgproto3.NegotiateProtocolVersion); !ok || got.NewestMinorProtocol != pgproto3.ProtocolVersion32 || len(got.UnrecognizedOptions) != 1 {
		t.Errorf("a newer client got %+v", reply)
	}
	// A query is no answer to the request for a password.
	client.Send(&pgproto3.Query{String: "SELECT 1"})
	must(t, client.Flush())
	requireFatal(t, client, sqlstate.ProtocolViolation)

	for packet, want := range map[string]sqlstate.Code{
		"POST": sqlstate.ProtocolViolation, "\x00\x00\x00\x08\x00\x02\x00\x00": sqlstate.FeatureNotSupported, "\x00\x00\x00\x09\x00\x03\x00\x00x": sqlstate.ProtocolViolation,
	} {
		socket, client := s.ours.dial(t)
		_, err := io.WriteString(socket, packet)
		must(t, err)
		requireFatal(t, client, want)
	}
}

func (s *store) testTLS(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	leaf, err := x509.ParseCertificate(signed)
	must(t, err)
	server := serve(t, s.Engine, Config{Password: password, Certificate: &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key, Leaf: leaf}})
	for _, binding := range []string{"require", "disable", "require sslnegotiation=direct"} {
		if got := psql(t, pgtest.DefaultMajor, server.conninfo("sslmode=require channel_binding="+binding), "-Atc", "SELECT count(*) FROM orders"); got != "5000\n" {
			t.Errorf("with channel binding on %s: %s", binding, got)
		}
	}
	_, err = pgconn.Connect(t.Context(), server.conninfo(""))
	requireCode(t, err, sqlstate.InvalidAuthorizationSpecification)
}

func (s *store) testLimits(t *testing.T) {
	server := serve(t, s.Engine, Config{MaxConnections: 1})
	// One that is still logging in takes nobody's place.
	server.dial(t)
	first := connect(t, server.conninfo("password=''"))
	_, err := pgconn.Connect(t.Context(), server.conninfo(""))
	requireCode(t, err, sqlstate.TooManyConnections)
	_, err = first.Conn().Write(binary.BigEndian.AppendUint32([]byte{'Q'}, maxMessage+5))
	must(t, err)
	requireFatal(t, first.Frontend(), sqlstate.ProgramLimitExceeded)

	second := connect(t, server.conninfo(""))
	_, err = second.Conn().Write([]byte{'?', 0, 0, 0, 4})
	must(t, err)
	requireFatal(t, second.Frontend(), sqlstate.ProtocolViolation)

	third := connect(t, serve(t, s.Engine, Config{}).conninfo(""))
	valueOf(t, third, "SET pgsift.memory_limit = '16MB'; SELECT 1")
	_, err = third.Conn().Write(binary.BigEndian.AppendUint32([]byte{'Q'}, maxMessage))
	must(t, err)
	requireFatal(t, third.Frontend(), sqlstate.OutOfMemory)

	silent, _ := serve(t, s.Engine, Config{}, func(s *Server) { s.loginTimeout = 10 * time.Millisecond }).dial(t)
	if rest, err := io.ReadAll(silent); len(rest) > 0 || err != nil {
		t.Errorf("a client that never logs in got %q (%v)", rest, err)
	}
}
