package builtin

import "github.com/pgsift/pgsift/internal/value/types"

// These implement syntax, and so have no row in pg_proc.
var (
	// MakeRecord is ROW(...). It is not strict, and takes an argument for each field that is not dropped.
	MakeRecord = Function{scratch: noScratch, Prepare: func(site *Site) (Kernel, error) {
		values := make([]types.Element, len(site.Result.Fields))
		var result builder
		return func(c *Call) error {
			for _, row := range c.Rows {
				args, size := c.Args, 0
				for i := range values {
					if !site.Result.Fields[i].Dropped {
						args[0].Load(row, &values[i])
						args = args[1:]
						size += len(values[i].Bytes)
					}
				}
				built, err := site.Style.Reserve(result.empty(), size)
				if err == nil {
					built, err = site.Result.AppendRecord(built, values)
				}
				if err := result.keep(c, row, built, err); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}}

	// RecordField takes a record and a field's position among its type's Fields.
	RecordField = Function{TakesField: true, scratch: noScratch, Prepare: func(site *Site) (Kernel, error) {
		return func(c *Call) error {
			for _, row := range c.Rows {
				value, err := site.Args[0].RecordField(c.Args[0].Bytes[row], int(c.Args[1].Words[row]))
				if err != nil {
					return err
				}
				c.Out.Store(row, value)
			}
			return nil
		}, nil
	}}
)

// RecordNullTest is IS NULL or IS NOT NULL, which a record passes if all its fields do. It is not strict.
func RecordNullTest(wantNull bool) Function {
	return Function{scratch: noScratch, Prepare: func(site *Site) (Kernel, error) {
		t := site.Args[0]
		var values []types.Element
		return func(c *Call) (err error) {
			for _, row := range c.Rows {
				if c.Args[0].IsNull(row) {
					c.Out.Words[row] = boolWord(wantNull)
					continue
				}
				if values, err = t.UnpackRecord(c.Args[0].Bytes[row], values[:0]); err != nil {
					return err
				}
				passes := true
				for i, value := range values {
					passes = passes && (value.Null == wantNull || t.Fields[i].Dropped)
				}
				c.Out.Words[row] = boolWord(passes)
			}
			return nil
		}, nil
	}}
}
