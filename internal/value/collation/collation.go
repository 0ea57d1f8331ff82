// Package collation orders text, changes its case and classifies its characters
// as one of PostgreSQL's collations does, or says why it cannot.
//
// C, POSIX, the builtin provider and musl need nothing from the host. glibc and ICU
// collations use the host's libraries, which are loaded when first needed, and
// whose version may not be the cluster's: see Mismatch and Descendable.
package collation

import (
	"bytes"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

// The values of pg_collation.collprovider.
const (
	Libc            = 'c'
	providerICU     = 'i'
	providerBuiltin = 'b'
)

// defaultOID stands for the database's own collation.
const defaultOID = 100

// Spec is a row of pg_collation, or the locale columns of pg_database.
type Spec struct {
	OID  uint32
	Name string
	// Provider is 'c' for libc, 'i' for ICU or 'b' for builtin, never 'd'.
	Provider byte
	// Collate and Ctype name libc's locales, and Locale the other providers'.
	Collate, Ctype, Locale string
	// Rules are ICU's tailoring rules. RulesUnread is set if a database's are too long to be in its row.
	Rules       string
	RulesUnread bool
	// Version is that of the library which the cluster ran with, or "" if it recorded none.
	Version       string
	Deterministic bool
	// System says whose libc it is.
	System System
	// Encoding is the database's.
	Encoding *encoding.Encoding
}

// Collation is immutable to its callers, and safe for many goroutines.
type Collation struct {
	spec Spec
	// collate and ctype load the host's locales, which then last as long as the process.
	collate, ctype func() (hostLocale, error)
	// weights is nil unless the locale is a plain one.
	weights func() *weights
	cases   caseRules
	// trustsHost is set in a copy that does not refuse the characters on which versions differ.
	trustsHost bool
}

// C is the collation "C".
var C = New(Spec{OID: 950, Name: "C", Provider: Libc, Collate: "C", Ctype: "C", Deterministic: true})

// New returns a collation. It loads no locale until one is needed.
func New(spec Spec) *Collation {
	c := &Collation{spec: spec, cases: caseRulesOf(spec)}
	c.collate = sync.OnceValues(func() (hostLocale, error) { return openHost(spec, spec.Collate) })
	c.weights = sync.OnceValue(func() *weights {
		if !c.isPlain() {
			return nil
		}
		return new(weights)
	})
	c.ctype = c.collate
	switch {
	case spec.Provider == Libc && spec.System.Library == OtherLibrary:
		c.ctype = func() (hostLocale, error) { return nil, errOtherLibrary }
	case spec.Provider == Libc && spec.Ctype != spec.Collate:
		c.ctype = sync.OnceValues(func() (hostLocale, error) { return openHost(spec, spec.Ctype) })
	}
	return c
}

// OID returns the collation's OID.
func (c *Collation) OID() uint32 { return c.spec.OID }

// Name returns the collation's name.
func (c *Collation) Name() string { return c.spec.Name }

// Bytewise reports whether text sorts as its bytes do.
func (c *Collation) Bytewise() bool {
	return c.spec.Provider == providerBuiltin || c.spec.Provider == Libc && IsCLocale(c.spec.Collate) || c.spec.isMusl()
}

func (s *Spec) isMusl() bool { return s.Provider == Libc && s.System.Library == Musl }

// Deterministic reports whether only identical bytes are equal.
func (c *Collation) Deterministic() bool { return c.spec.Deterministic }

// Order returns the collation's comparison. It refuses if the host lacks the locale.
func (c *Collation) Order() (func(a, b []byte) int, error) {
	if c.Bytewise() {
		return bytes.Compare, nil
	}
	locale, err := c.collate()
	if err != nil {
		return nil, c.refuse("ordering text", err.Error())
	}
	isPlain := c.isPlain()
	return func(a, b []byte) int {
		if bytes.Equal(a, b) {
			return 0
		}
		// Most comparisons need no call into C.
		if isPlain {
			if order := compareAlphabetically(a, b); order != 0 {
				return order
			}
		}
		if order := locale.compare(a, b); order != 0 || !c.spec.Deterministic {
			return order
		}
		return bytes.Compare(a, b)
	}, nil
}

// Keyer returns a function that appends bytes which are equal exactly when the
// texts are. Only a nondeterministic collation needs its library for that.
func (c *Collation) Keyer() (func(dst, text []byte) []byte, error) {
	if c.spec.Deterministic {
		return func(dst, text []byte) []byte { return append(dst, text...) }, nil
	}
	locale, err := c.collate()
	if err != nil {
		return nil, c.refuse("comparing text", err.Error())
	}
	return locale.appendKey, nil
}

// Descendable reports whether an index that the cluster ordered by the collation may be searched.
func (c *Collation) Descendable() bool {
	if c.Bytewise() {
		return true
	}
	locale, err := c.collate()
	return err == nil && locale.version() == c.spec.Version
}

// Mismatch returns nil, or the warning that ordering under the collation deserves.
// A nondeterministic collation deserves it for equality too.
func (c *Collation) Mismatch() *sqlstate.Error {
	if c.Descendable() {
		return nil
	}
	locale, err := c.collate()
	if err != nil {
		return nil // Ordering fails instead.
	}
	library, recorded := "glibc", "no version"
	if c.spec.Version != "" {
		recorded = "version " + c.spec.Version
	}
	if c.spec.Provider == Libc && isCodePointLocale(c.spec.Collate) {
		if !mayOrderCodePointsApart(c.spec.System.Version, locale.version()) {
			return nil
		}
		recorded = "version " + c.spec.System.Version
	}
	if c.spec.Provider == providerICU {
		library = "ICU"
	}
	return sqlstate.Errorf(sqlstate.Warning, `collation "%s" has version mismatch`, c.spec.Name).
		WithDetail("The cluster recorded %s, and this host's %s provides version %s. Text may sort and compare differently here.",
			recorded, library, locale.version()).
		WithHint("For the server's own order, run pgsift on the cluster's own system or container image.")
}

func (c *Collation) refuse(action, reason string) error {
	return sqlstate.Errorf(sqlstate.FeatureNotSupported, "%s by collation %q is not supported: %s", action, c.spec.Name, reason).
		WithHint(`Add COLLATE "C" to the expression, which orders by bytes and changes the case of ASCII letters only.`)
}
