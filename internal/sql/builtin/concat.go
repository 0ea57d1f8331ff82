package builtin

import (
	"strconv"

	"github.com/pgsift/pgsift/internal/value/network"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (r *registry) addConcatenation() {
	join := withSite(func(site *Site) (Function, error) {
		style := site.Style
		return build2(func(dst, a, b []byte) (_ []byte, err error) {
			if size := len(a) + len(b); size > shortArgument {
				if dst, err = reserve(dst, int64(size), style); err != nil {
					return nil, err
				}
			}
			return append(append(dst, a...), b...), nil
		}), nil
	})
	r.add("textcat(text,text)", join)
	r.add("byteacat(bytea,bytea)", join)
	r.add("textanycat(text,anynonarray)", concatenation(textCastPrinter, false))
	r.add("anytextcat(anynonarray,text)", concatenation(textCastPrinter, false))
	r.add("concat(any)", concatenation((*types.Type).Printer, false))
	r.add("concat_ws(text,any)", concatenation((*types.Type).Printer, true))
}

// textCastPrinter prints what a cast to text gives, which for a few types is not their output.
func textCastPrinter(t *types.Type, style *types.Style) (types.Printer, error) {
	switch t.Kind {
	case types.Bool:
		return func(dst []byte, d types.Datum) ([]byte, error) { return strconv.AppendBool(dst, d.Word != 0), nil }, nil
	case types.Bpchar:
		return func(dst []byte, d types.Datum) ([]byte, error) { return style.Append(dst, types.TrimPadding(d.Bytes)) }, nil
	case types.Inet:
		return func(dst []byte, d types.Datum) ([]byte, error) { return network.AppendWithMask(dst, d.Bytes), nil }, nil
	case types.XML:
		return func(dst []byte, d types.Datum) ([]byte, error) { return style.Append(dst, d.Bytes) }, nil
	default:
		return t.Printer(style)
	}
}

// concatenator joins the text of the arguments that are not NULL.
type concatenator struct {
	printers []types.Printer
	// separated is set if the first argument goes between the others.
	separated bool
	style     *types.Style
	result    builder
}

func concatenation(printerOf func(*types.Type, *types.Style) (types.Printer, error), separated bool) Function {
	return Function{Prepare: func(site *Site) (Kernel, error) {
		printers, err := printersOf(site, printerOf)
		return (&concatenator{printers: printers, separated: separated, style: site.Style}).run, err
	}}
}

// printersOf returns a printer for each argument.
func printersOf(site *Site, printerOf func(*types.Type, *types.Style) (types.Printer, error)) (printers []types.Printer, _ error) {
	for _, t := range site.Args {
		printer, err := printerOf(t, site.Style)
		if err != nil {
			return nil, err
		}
		printers = append(printers, printer)
	}
	return printers, nil
}

func (k *concatenator) run(c *Call) error {
	for _, row := range c.Rows {
		built, err := k.appendRow(k.result.empty(), c, row)
		if err := k.result.keep(c, row, built, err); err != nil {
			return err
		}
	}
	return nil
}

func (k *concatenator) appendRow(dst []byte, c *Call, row uint16) (_ []byte, err error) {
	var first int
	var separator, pending []byte
	if k.separated {
		if c.Args[0].IsNull(row) {
			return nil, errNull
		}
		first, separator = 1, c.Args[0].Bytes[row]
	}
	for i := first; i < len(c.Args); i++ {
		if c.Args[i].IsNull(row) {
			continue
		}
		if dst, err = k.style.Append(dst, pending); err != nil {
			return nil, err
		}
		if dst, err = k.printers[i](dst, c.Args[i].Datum(row)); err != nil {
			return nil, err
		}
		if len(dst) > maxValueSize {
			return nil, errValueTooLarge
		}
		pending = separator
	}
	return dst, nil
}
