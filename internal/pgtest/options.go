package pgtest

import (
	"cmp"
)

// Option changes how a cluster is made or run.
type Option func(*setup)

type setup struct {
	major    int
	locale   string
	initArgs []string
	settings []string
	env      []string
	// With no address, port only names the socket.
	address, port string
}

func newSetup(options []Option) setup {
	s := setup{
		major:  cmp.Or(onlyMajor, DefaultMajor),
		locale: "C",
		port:   "5432",
		settings: []string{
			"autovacuum=off", "fsync=off", "max_prepared_transactions=16",
			"shared_buffers=32MB", "dynamic_shared_memory_type=mmap", "jit=off",
			// Recycled WAL segments would stay in pg_wal, and every copy would pay for them.
			"max_wal_size=1GB", "wal_recycle=off", "wal_init_zero=off",
		},
	}
	for _, option := range options {
		option(&s)
	}
	return s
}

// Major selects a PostgreSQL version.
func Major(major int) Option { return func(s *setup) { s.major = major } }

// Loopback makes the server listen on a free port of 127.0.0.1 too, with no password.
func Loopback() Option { return func(s *setup) { s.address = "127.0.0.1" } }

// Locale sets the cluster's libc locale, such as "en_US.UTF-8".
func Locale(name string) Option { return func(s *setup) { s.locale = name } }

// InitDB adds arguments to initdb. They override the defaults.
func InitDB(args ...string) Option {
	return func(s *setup) { s.initArgs = append(s.initArgs, args...) }
}

// Config adds settings, each an unquoted "name=value", to postgresql.conf.
func Config(settings ...string) Option {
	return func(s *setup) { s.settings = append(s.settings, settings...) }
}

// Env adds variables, each "NAME=value", to the server's environment.
func Env(variables ...string) Option {
	return func(s *setup) { s.env = append(s.env, variables...) }
}
