package heap

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Versions says which versions of rows a scan returns. A rolled-back one is in none of them.
type Versions uint8

const (
	// Live is what PostgreSQL shows.
	Live Versions = iota
	// Deleted is the rows that a committed DELETE removed, without the old versions of updated rows.
	Deleted
	// All is every committed version.
	All
)

var versionNames = []string{"live", "deleted", "all"}

// String returns the word that ParseVersions reads.
func (v Versions) String() string { return versionNames[v] }

// ParseVersions reads "live", "deleted" or "all", in any case.
func ParseVersions(text string) (Versions, error) {
	i := slices.Index(versionNames, strings.ToLower(strings.TrimSpace(text)))
	if i < 0 {
		return Live, sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid choice of rows: %q", text).
			WithHint("Available values: %s.", strings.Join(versionNames, ", "))
	}
	return Versions(i), nil
}

func (v Versions) include(state xact.State) bool {
	switch v {
	case Live:
		return state == xact.Current
	case Deleted:
		return state == xact.Deleted
	default:
		return state != xact.Uncommitted
	}
}

// stateNames are the values of the state column.
var stateNames = [...][]byte{xact.Current: []byte("live"), xact.Deleted: []byte("deleted"), xact.Updated: []byte("updated"), xact.Doubtful: []byte("doubtful")}

// Options say what a Reader returns. The zero value reads live rows and stops at damage.
// Any other needs a scan of blocks: a row outlasts its index entries, and salvage trusts no index.
type Options struct {
	Versions Versions
	// Salvage skips a page or a tuple that cannot be read, and reads such a value as NULL.
	Salvage bool
	// Losses is told of all that is skipped, and of the dead rows and their values that are gone.
	// It may be nil only for live rows without salvage.
	Losses *Losses
	// Style, if set, lets salvage try to print each value, which finds damage inside it.
	Style *types.Style
}

// Configure sets the options, until the next Open. They also govern the decoding of the Reader's tuples.
func (r *Reader) Configure(options Options) {
	r.options = options
	r.judge.Salvage(options.Salvage)
}

// careful reports whether each tuple must be looked at by itself, without the scans' shortcuts.
func (r *Reader) careful() bool { return r.options.Salvage || r.options.Versions != Live }
