package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgwire"
	"github.com/pgsift/pgsift/internal/sql/conn"
)

const passwordVariable = "PGSIFT_PASSWORD"

type serveFlags struct {
	clusterFlags
	reading          readingFlags
	config           pgwire.Config
	listen           string
	noPassword       bool
	certificate, key string
	// generated is set if the password is one that must be shown.
	generated bool
}

func newServeCommand() *cobra.Command {
	f := serveFlags{config: pgwire.Config{Warn: warn}}
	cmd := &cobra.Command{
		Use:   "serve {-D DIR | --demo} [--listen HOST:PORT] [--no-password]",
		Short: "Let psql, drivers and postgres_fdw read a data directory or backup",
		Long: `Serve a data directory or backup, read-only, over PostgreSQL's protocol.

It prints a connection string, and runs until Ctrl-C or SIGTERM.
The password is $` + passwordVariable + `, or else a new one, shown in that string.
Whoever logs in reads everything: roles and row security are not applied.`,
		Example: `  pgsift serve --demo
  PGSIFT_PASSWORD=secret pgsift serve -D /backups/pgdata --listen 127.0.0.1:6000
  pgsift serve -D /backups/pgdata --listen 0.0.0.0:5433 --tls-cert server.crt --tls-key server.key`,
		Args: noArguments("give the data directory with -D, and the address with --listen"),
		RunE: func(*cobra.Command, []string) error { return f.run() },

		DisableFlagsInUseLine: true,
	}
	f.addTo(cmd, "the database `DB` of the connection string; clients may choose any (default: the only user database, else postgres)")
	f.reading.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", pgwire.DefaultAddress, "listen on `HOST:PORT`; port 0 takes any that is free")
	flags.BoolVar(&f.noPassword, "no-password", false, "let every local user in (only on loopback)")
	flags.StringVar(&f.certificate, "tls-cert", "", "require TLS, with the PEM certificate in `FILE`")
	flags.StringVar(&f.key, "tls-key", "", "the certificate's PEM private key `FILE`")
	flags.BoolVar(&f.config.Insecure, "insecure", false, "allow an address other than loopback without TLS")
	flags.IntVar(&f.config.MaxConnections, "max-connections", pgwire.DefaultMaxConnections, "let at most `N` clients in at once")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	cmd.MarkFlagsMutuallyExclusive("tls-cert", "insecure")
	return cmd
}

func (f *serveFlags) run() error {
	if f.config.MaxConnections < 1 {
		return errors.New("--max-connections must be at least 1")
	}
	if !f.noPassword {
		given := os.Getenv(passwordVariable)
		f.config.Password, f.generated = cmp.Or(given, rand.Text()), given == ""
	}
	if f.certificate != "" || f.key != "" {
		certificate, err := tls.LoadX509KeyPair(f.certificate, f.key)
		if err != nil {
			return reported(sqlstate.Errorf(sqlstate.InvalidParameterValue, "could not load the TLS certificate and key: %v", err).
				WithHint("Give --tls-cert and --tls-key PEM files that belong together. The key must have no passphrase."))
		}
		f.config.Certificate = &certificate
	}
	address, err := f.config.Resolve(f.listen)
	if err != nil {
		return fmt.Errorf("%w. %s", err, sqlstate.From(err).Hint)
	}
	// Opening a backup may take minutes, so a port that is taken is reported first.
	listener, err := pgwire.Listen(address)
	if err != nil {
		return reported(err)
	}
	return f.withEngine(f.reading.preset(func(engine *conn.Engine) error { return f.serve(engine, listener) }))
}

func (f *serveFlags) serve(engine *conn.Engine, listener *net.TCPListener) error {
	first, err := engine.Connect(f.database)
	if err != nil {
		return err
	}
	first.Close()
	f.config.Database = first.Database().DisplayName()
	server, err := pgwire.NewServer(engine, f.config)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	defer stop()

	address := listener.Addr().(*net.TCPAddr)
	fmt.Fprintf(os.Stderr, "Listening on %s. Whoever logs in can read every database. Ctrl-C stops it. Connect to:\n", address)
	fmt.Println(f.connectionString(address, first.User()))
	server.Serve(ctx, listener)
	return nil
}

// connectionString has the password only if nobody else knows it yet.
func (f *serveFlags) connectionString(address *net.TCPAddr, user string) string {
	host := address.IP.String()
	if address.IP.IsUnspecified() {
		name, _ := os.Hostname() // Without one, this host's own clients are still served.
		host = cmp.Or(name, "localhost")
	}
	user = cmp.Or(user, "postgres")
	target := url.URL{
		Scheme: "postgresql", User: url.User(user), Host: net.JoinHostPort(host, strconv.Itoa(address.Port)),
		Path: "/" + f.config.Database, RawPath: "/" + strings.ReplaceAll(url.QueryEscape(f.config.Database), "+", "%20"),
	}
	if f.generated {
		target.User = url.UserPassword(user, f.config.Password)
	}
	if f.config.Certificate != nil {
		target.RawQuery = "sslmode=require"
	}
	return target.String()
}
