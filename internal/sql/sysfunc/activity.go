package sysfunc

import (
	"math"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// addActivity adds what database browsers ask of a server's own state. pgsift does not decode
// that state, so each function answers only for a cluster that has saved none, as a backup has not.
func (r *registry) addActivity() {
	const counters = `numscans tuples_returned tuples_fetched tuples_inserted tuples_updated tuples_deleted tuples_hot_updated
		tuples_newpage_updated live_tuples dead_tuples mod_since_analyze ins_since_vacuum blocks_fetched blocks_hit
		vacuum_count autovacuum_count analyze_count autoanalyze_count
		total_vacuum_time total_autovacuum_time total_analyze_time total_autoanalyze_time`
	const moments = "lastscan last_vacuum_time last_autovacuum_time last_analyze_time last_autoanalyze_time"
	for names, initial := range map[string]value{counters: number(0), moments: null} {
		for name := range strings.FieldsSeq(names) {
			r.add(func(c *call) value {
				c.requireEmpty("pg_stat", "statistics of activity")
				return initial
			}, "pg_stat_get_"+name+"(oid)")
		}
	}
	r.add(func(c *call) value {
		return age(c, c.DB.Cluster().Source.Control().NextXID, transam.FirstNormalTransactionID)
	}, "age(xid)")
	r.add(func(c *call) value { return age(c, max(c.DB.Cluster().Source.Control().NextMulti, 1), 1) }, "mxid_age(xid)")
	r.sets["pg_get_replication_slots()"] = func(c *call) [][]value {
		c.requireEmpty("pg_replslot", "replication slots")
		return nil
	}
}

// age counts from an ID up to the next one to be handed out. Those below first stand for the infinite past.
func age(c *call, next uint32, first int64) value {
	if c.args[0].Word < first {
		return number(math.MaxInt32)
	}
	return number(transam.Age(uint32(c.args[0].Word), next))
}

func (c *call) requireEmpty(folder, contents string) {
	names, err := c.DB.Cluster().Source.ReadDir(folder)
	if !source.IsMissing(err) {
		c.Fail(err)
	}
	if len(names) > 0 {
		c.Fail(sqlstate.Unsupported("reading the %s that the server saved in %s", contents, folder))
	}
}
