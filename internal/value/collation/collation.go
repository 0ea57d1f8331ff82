// Package collation orders text and changes its case exactly as one of
// PostgreSQL's collations does, or says why it cannot.
package collation

import (
	"bytes"
	"fmt"
	"strings"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

// The values of pg_collation.collprovider.
const (
	Libc            = 'c'
	providerBuiltin = 'b'
)

// Spec is a row of pg_collation, or the locale columns of pg_database.
type Spec struct {
	OID  uint32
	Name string
	// Provider is 'c' for libc, 'i' for ICU or 'b' for builtin, never 'd'.
	Provider byte
	// Collate and Ctype name libc's locales, and Locale the other providers'.
	Collate, Ctype, Locale string
	// Version is that of the library which the cluster ran with.
	Version       string
	Deterministic bool
	// Rules are ICU's tailoring rules.
	Rules string
	// Encoding is the database's.
	Encoding *encoding.Encoding
	// SingleByte is set unless the encoding is UTF-8.
	SingleByte bool
}

// Collation is immutable to its callers, and safe for many goroutines.
type Collation struct {
	spec Spec
	// collate and ctype load the host's locales, which then last as long as the process.
	collate, ctype func() (*hostLocale, error)
	cases          caseRules
}

// C is the collation "C".
var C = New(Spec{OID: 950, Name: "C", Provider: Libc, Collate: "C", Ctype: "C", Deterministic: true})

// New returns a collation. It loads no locale until one is needed.
func New(spec Spec) *Collation {
	return &Collation{
		spec:    spec,
		collate: sync.OnceValues(func() (*hostLocale, error) { return openMatching(spec.Collate, spec.Version) }),
		ctype:   sync.OnceValues(func() (*hostLocale, error) { return openMatching(spec.Ctype, spec.Version) }),
		cases:   caseRulesOf(spec),
	}
}

// OID returns the collation's OID.
func (c *Collation) OID() uint32 { return c.spec.OID }

// Name returns the collation's name.
func (c *Collation) Name() string { return c.spec.Name }

// Bytewise reports whether text sorts as its bytes do.
func (c *Collation) Bytewise() bool {
	return c.spec.Provider == providerBuiltin || c.spec.Provider == Libc && IsCLocale(c.spec.Collate)
}

// Deterministic reports whether only identical bytes are equal.
func (c *Collation) Deterministic() bool { return c.spec.Deterministic }

// Order returns the collation's comparison, in which only identical bytes tie.
// It refuses if this host cannot reproduce the order.
func (c *Collation) Order() (func(a, b []byte) int, error) {
	switch {
	case c.Bytewise():
		return bytes.Compare, nil
	case !c.spec.Deterministic:
		return nil, c.refuse("ordering text", "it is nondeterministic")
	case c.spec.Provider != Libc:
		return nil, c.refuse("ordering text", "it comes from ICU")
	}
	locale, err := c.collate()
	if err != nil {
		return nil, c.refuse("ordering text", err.Error())
	}
	return func(a, b []byte) int {
		if bytes.Equal(a, b) {
			return 0
		}
		if order := locale.compare(a, b); order != 0 {
			return order
		}
		return bytes.Compare(a, b)
	}, nil
}

// Descendable reports whether an index that the cluster ordered by the collation may be searched.
func (c *Collation) Descendable() bool {
	_, err := c.Order()
	return err == nil && c.Mismatch() == nil
}

// Mismatch returns nil, or the warning that ordering under the collation deserves.
func (c *Collation) Mismatch() *sqlstate.Error { return nil }

func (c *Collation) refuse(action, reason string) error {
	return sqlstate.Errorf(sqlstate.FeatureNotSupported, "%s by collation %q is not supported: %s", action, c.spec.Name, reason).
		WithHint(`Add COLLATE "C" to the expression, which orders by bytes and changes the case of ASCII letters only.`)
}

// IsCLocale reports whether a libc locale is the one that knows only ASCII.
func IsCLocale(name string) bool { return name == "C" || name == "POSIX" }

// openMatching opens a locale if the host's glibc is the one that the cluster ran with.
func openMatching(name, version string) (*hostLocale, error) {
	host, err := hostVersion()
	if err != nil {
		return nil, err
	}
	// PostgreSQL records no version for C.UTF-8 and its kin.
	unversioned := strings.HasPrefix(strings.ToUpper(name), "C.")
	switch {
	case unversioned || version == host:
	case version == "":
		return nil, fmt.Errorf("the cluster does not record which C library defined locale %q", name)
	default:
		return nil, fmt.Errorf("the cluster used locale %q of glibc %s, and this host has glibc %s", name, version, host)
	}
	// An empty name would select the environment's locale, and a slash a file.
	if name != "" && !strings.ContainsAny(name, "/\x00") {
		if locale := openLocale(name); locale != nil {
			return locale, nil
		}
	}
	return nil, fmt.Errorf("locale %q is not installed on this host", name)
}
