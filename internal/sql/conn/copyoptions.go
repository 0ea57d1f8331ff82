package conn

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/sql/copyout"
	"github.com/pgsift/pgsift/internal/sql/guc"
	"github.com/pgsift/pgsift/internal/value/transfer"
)

var copyFormats = map[string]copyout.Format{"text": copyout.Text, "csv": copyout.CSV, "binary": copyout.Binary}

func invalidCopyOption(format string, args ...any) *sqlstate.Error {
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, format, args...)
}

func atOption(option *pg.DefElem, err *sqlstate.Error) error {
	err.Position = int(option.GetLocation()) + 1
	return err
}

// copyOptions reads the options of a COPY whose columns have the given names.
func (c *Conn) copyOptions(list []*pg.Node, names []string) (o copyout.Options, err error) {
	given := map[string]*pg.DefElem{}
	for _, node := range list {
		option := node.GetDefElem()
		if given[option.GetDefname()] != nil {
			return o, atOption(option, sqlstate.Errorf(sqlstate.SyntaxError, "conflicting or redundant options"))
		}
		given[option.GetDefname()] = option
	}
	formatName := cmp.Or(optionText(given["format"]), "text")
	format, known := copyFormats[strings.ToLower(formatName)]
	if !known {
		return o, atOption(given["format"], invalidCopyOption("COPY format %q not recognized", formatName))
	}
	o = copyout.Defaults(format)
	o.Encoding = c.settings.Style.Client
	for _, node := range list {
		if err := applyCopyOption(&o, node.GetDefElem(), names); err != nil {
			return o, err
		}
	}
	if given["escape"] == nil {
		o.Escape = o.Quote
	}
	null, err := transfer.NewLink(c.db.Codec(), o.Encoding).AppendText(nil, []byte(o.Null))
	o.Null = string(null)
	return o, cmp.Or(err, checkCopyOptions(o))
}

func applyCopyOption(o *copyout.Options, option *pg.DefElem, names []string) (err error) {
	name, text := option.GetDefname(), optionText(option)
	upper := strings.ToUpper(name)
	switch {
	case o.Format == copyout.Binary && (name == "delimiter" || name == "null"):
		return sqlstate.Errorf(sqlstate.SyntaxError, "cannot specify %s in BINARY mode", upper)
	case o.Format != copyout.CSV && (name == "quote" || name == "escape" || name == "force_quote"):
		return sqlstate.Errorf(sqlstate.FeatureNotSupported, "COPY %s requires CSV mode", upper)
	}
	switch name {
	case "format":
	case "delimiter", "quote", "escape":
		if len(text) != 1 || text[0] > '\x7f' {
			return sqlstate.Errorf(sqlstate.FeatureNotSupported, "COPY %s must be a single ASCII character", name)
		}
		*map[string]*byte{"delimiter": &o.Delimiter, "quote": &o.Quote, "escape": &o.Escape}[name] = text[0]
	case "null":
		o.Null = text
	case "header":
		var valid bool
		o.Header, valid = conffile.ParseBool(cmp.Or(text, "on"))
		if !valid {
			return sqlstate.Errorf(sqlstate.SyntaxError, "header requires a Boolean value")
		}
	case "force_quote":
		o.ForceQuote, err = quotedColumns(option.GetArg(), names)
	case "encoding":
		o.Encoding, err = guc.EncodingNamed(text)
	case "freeze", "default", "force_not_null", "force_null", "on_error", "reject_limit":
		return invalidCopyOption("COPY %s cannot be used with COPY TO", upper)
	default:
		return atOption(option, sqlstate.Errorf(sqlstate.SyntaxError, "option %q not recognized", name))
	}
	return err
}

func quotedColumns(arg *pg.Node, names []string) ([]bool, error) {
	quoted := slices.Repeat([]bool{arg.GetAStar() != nil}, len(names))
	if arg.GetAStar() == nil && arg.GetList() == nil {
		return nil, invalidCopyOption(`argument to option "force_quote" must be a list of column names`)
	}
	for _, item := range arg.GetList().GetItems() {
		i := slices.Index(names, item.GetString_().GetSval())
		if i < 0 {
			return nil, sqlstate.Errorf(sqlstate.UndefinedColumn, "column %q does not exist", item.GetString_().GetSval())
		}
		quoted[i] = true
	}
	return quoted, nil
}

// checkCopyOptions refuses options whose output could not be read back.
func checkCopyOptions(o copyout.Options) error {
	// These mean something after a backslash.
	const escapable = `\.abcdefghijklmnopqrstuvwxyz0123456789`
	switch csv := o.Format == copyout.CSV; {
	case o.Format == copyout.Binary && o.Header:
		return sqlstate.Errorf(sqlstate.FeatureNotSupported, "cannot specify HEADER in BINARY mode")
	case o.Delimiter == '\r' || o.Delimiter == '\n':
		return invalidCopyOption("COPY delimiter cannot be newline or carriage return")
	case strings.ContainsAny(o.Null, "\r\n"):
		return invalidCopyOption("COPY null representation cannot use newline or carriage return")
	case !csv && strings.IndexByte(escapable, o.Delimiter) >= 0:
		return invalidCopyOption(`COPY delimiter cannot be "%c"`, o.Delimiter)
	case csv && o.Delimiter == o.Quote:
		return invalidCopyOption("COPY delimiter and quote must be different")
	case strings.IndexByte(o.Null, o.Delimiter) >= 0:
		return invalidCopyOption("COPY delimiter character must not appear in the NULL specification")
	case csv && strings.IndexByte(o.Null, o.Quote) >= 0:
		return invalidCopyOption("CSV quote character must not appear in the NULL specification")
	}
	return nil
}
