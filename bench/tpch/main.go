// Command tpch writes the rows of TPC-H at a scale into a folder, a file for each table. It is a module of its own, so that pgsift does not depend on the generator.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"

	"github.com/pingcap/go-tpc/tpch/dbgen"
)

// tables is a dbgen.Loader.
type tables struct {
	dir     string
	writers map[string]*bufio.Writer
	err     error
}

func (t *tables) row(table, format string, values ...any) {
	if t.writers[table] == nil {
		file, err := os.Create(filepath.Join(t.dir, table+".tbl"))
		t.writers[table], t.err = bufio.NewWriter(file), errors.Join(t.err, err)
	}
	_, _ = fmt.Fprintf(t.writers[table], format+"\n", values...) // Flush reports a failure.
}

func (t *tables) Load(item any) error {
	money := dbgen.FmtMoney
	switch r := item.(type) {
	case *dbgen.Region:
		t.row("region", "%d|%s|%s", r.Code, r.Text, r.Comment)
	case *dbgen.Nation:
		t.row("nation", "%d|%s|%d|%s", r.Code, r.Text, r.Join, r.Comment)
	case *dbgen.Supp:
		t.row("supplier", "%d|%s|%s|%d|%s|%s|%s", r.SuppKey, r.Name, r.Address, r.NationCode, r.Phone, money(r.Acctbal), r.Comment)
	case *dbgen.Cust:
		t.row("customer", "%d|%s|%s|%d|%s|%s|%s|%s", r.CustKey, r.Name, r.Address, r.NationCode, r.Phone, money(r.Acctbal), r.MktSegment, r.Comment)
	case *dbgen.Part:
		t.row("part", "%d|%s|%s|%s|%s|%d|%s|%s|%s", r.PartKey, r.Name, r.Mfgr, r.Brand, r.Type, r.Size, r.Container, money(r.RetailPrice), r.Comment)
		for _, s := range r.S {
			t.row("partsupp", "%d|%d|%d|%s|%s", s.PartKey, s.SuppKey, s.Qty, money(s.SCost), s.Comment)
		}
	case *dbgen.Order:
		t.row("orders", "%d|%d|%c|%s|%s|%s|%s|%d|%s", r.OKey, r.CustKey, r.Status, money(r.TotalPrice), r.Date, r.OrderPriority, r.Clerk, r.ShipPriority, r.Comment)
		for _, l := range r.Lines {
			t.row("lineitem", "%d|%d|%d|%d|%d|%s|%s|%s|%c|%c|%s|%s|%s|%s|%s|%s", l.OKey, l.PartKey, l.SuppKey, l.LCnt, l.Quantity,
				money(l.EPrice), money(l.Discount), money(l.Tax), l.RFlag, l.LStatus, l.SDate, l.CDate, l.RDate, l.ShipInstruct, l.ShipMode, l.Comment)
		}
	}
	return t.err
}

func (t *tables) Flush() error {
	for _, w := range t.writers {
		t.err = errors.Join(t.err, w.Flush())
	}
	return t.err
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: tpch SCALE FOLDER")
	}
	scale, err := strconv.ParseInt(os.Args[1], 10, 64)
	if err != nil {
		log.Fatal(err)
	}
	out := &tables{dir: os.Args[2], writers: map[string]*bufio.Writer{}}
	all := []dbgen.Table{dbgen.TRegion, dbgen.TNation, dbgen.TSupp, dbgen.TCust, dbgen.TPartPsupp, dbgen.TOrderLine}
	loaders := map[dbgen.Table]dbgen.Loader{}
	for _, table := range all {
		loaders[table] = out
	}
	dbgen.InitDbGen(scale)
	if err := errors.Join(dbgen.DbGen(loaders, all), out.Flush()); err != nil {
		log.Fatal(err)
	}
}
