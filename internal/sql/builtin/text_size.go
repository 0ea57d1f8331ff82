package builtin

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

// sizeUnits each hold 1024 of the one before.
type sizeUnits []string

func withSizeUnits(choose func(sizeUnits) Function) Function {
	return withSite(func(site *Site) (Function, error) {
		units := sizeUnits{"bytes", "kB", "MB", "GB", "TB"}
		if site.Style.Release.Has(version.Petabytes) {
			units = append(units, "PB")
		}
		return choose(units), nil
	})
}

func (r *registry) addSizes() {
	r.add("pg_size_pretty(int8)", withSizeUnits(func(units sizeUnits) Function {
		return build1(func(dst []byte, size int64) ([]byte, error) { return units.appendPretty(dst, numeric.Int(size)) })
	}))
	r.add("pg_size_pretty(numeric)", withSizeUnits(func(units sizeUnits) Function {
		return build1(func(dst, size []byte) ([]byte, error) { return units.appendPretty(dst, numeric.Load(size)) })
	}))
	r.add("pg_size_bytes(text)", withSizeUnits(func(units sizeUnits) Function { return fn1(units.parse) }))
}

// appendPretty takes the smallest unit in which a size, rounded, is below 10240.
func (units sizeUnits) appendPretty(dst []byte, size numeric.Number) (_ []byte, err error) {
	shown, unit, limit := size, 0, numeric.Int(10*1024)
	for ; unit+1 < len(units) && (!shown.IsFinite() || shown.Abs().Sub(limit).Sign() >= 0); unit++ {
		size = size.MulExact(numeric.Decimal(9765625, 10)) // 1/1024
		shown = size.Round(0)
	}
	stored, err := shown.AppendStored(nil)
	if err != nil {
		return nil, err
	}
	return append(append(numeric.AppendText(dst, stored), ' '), units[unit]...), nil
}

var sizeSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*?)\s*$`)
})

func (units sizeUnits) parse(text []byte) (int64, error) {
	invalid := sqlstate.Errorf(sqlstate.InvalidParameterValue, `invalid size: "%s"`, text)
	parts := sizeSyntax().FindStringSubmatch(string(text))
	if parts == nil {
		return 0, invalid
	}
	stored, err := numeric.Parse(parts[1], -1)
	if err != nil {
		return 0, err
	}
	power := slices.IndexFunc(units, func(unit string) bool { return strings.EqualFold(unit, parts[2]) })
	if power < 0 && parts[2] != "" && !strings.EqualFold(parts[2], "B") {
		return 0, invalid.WithHint("Valid units are %s.", strings.Join(units, ", "))
	}
	size, fits := numeric.Load(stored).MulExact(numeric.Int(1 << (10 * max(power, 0)))).Round(0).Int64()
	if !fits {
		return 0, sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "bigint out of range")
	}
	return size, nil
}

// SizeInMemory is pg_column_size of a varlena that no table has packed.
var SizeInMemory = ChargesItself(counted(func(value []byte) int { return 4 + len(value) }))
