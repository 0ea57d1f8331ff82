// Package xlsxout writes a result as a workbook of one sheet (ECMA-376, SpreadsheetML).
//
// The sheet is streamed into its zip file, with each text inline. The usual library would add a millisecond
// to the start of every command, and would keep the rows in a named temporary file.
package xlsxout

import (
	"archive/zip"
	"bufio"
	"cmp"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/job/export/tabular"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// A sheet's limits. The first row has the headings, and a cell's length is in UTF-16.
const (
	maxRows      = 1 << 20
	maxColumns   = 1 << 14
	maxCellUnits = 1<<15 - 1
	otherFormats = "Use --format csv or parquet, which have no such limit."
	groupBytes   = 2 << 20
	// bufferBytes holds the fixed parts, so that nothing is written before the first group is whole.
	bufferBytes = 64 << 10
)

const (
	declaration   = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	schemas       = "http://schemas.openxmlformats.org/"
	mainNamespace = `xmlns="` + schemas + `spreadsheetml/2006/main"`
	relationships = schemas + "officeDocument/2006/relationships"
	contentType   = "application/vnd.openxmlformats-officedocument.spreadsheetml."
	links         = `<Relationships xmlns="` + schemas + `package/2006/relationships">`
)

// fixedParts are all of a workbook's but the sheet. The cell formats are in the order of the constants in cell.go.
var fixedParts = [][2]string{
	{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + contentType + `sheet.main+xml"/>` +
		`<Override PartName="/xl/styles.xml" ContentType="` + contentType + `styles+xml"/>` +
		`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + contentType + `worksheet+xml"/></Types>`},
	{"_rels/.rels", links + `<Relationship Id="rId1" Type="` + relationships + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
	{"xl/workbook.xml", `<workbook ` + mainNamespace + ` xmlns:r="` + relationships + `"><sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`},
	{"xl/_rels/workbook.xml.rels", links + `<Relationship Id="rId1" Type="` + relationships + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + relationships + `/styles" Target="styles.xml"/></Relationships>`},
	{"xl/styles.xml", `<styleSheet ` + mainNamespace + `><numFmts count="3"><numFmt numFmtId="164" formatCode="yyyy\-mm\-dd"/>` +
		`<numFmt numFmtId="165" formatCode="yyyy\-mm\-dd\ hh:mm:ss"/><numFmt numFmtId="166" formatCode="hh:mm:ss"/></numFmts>` +
		`<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>` +
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="7">` +
		cellFormat(0, 0, false) + cellFormat(0, 0, true) + cellFormat(0, 1, true) + cellFormat(1, 0, false) +
		cellFormat(164, 0, false) + cellFormat(165, 0, false) + cellFormat(166, 0, false) +
		`</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`},
}

// cellFormat takes isText for cells that stay text even when someone edits them.
func cellFormat(number, font int, isText bool) string {
	return fmt.Sprintf(`<xf numFmtId="%d" fontId="%d" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1" quotePrefix="%d"/>`, number, font, batch.Bit(isText))
}

type file struct {
	columns []conn.Column
	out     *bufio.Writer
	archive *zip.Writer
	sheet   io.Writer
	rows    int
}

// New starts a workbook. Each cell has its own type, so there are no other forms.
func New(out io.Writer, columns []conn.Column, style *types.Style, _ map[int]tabular.Form) (tabular.File, error) {
	if len(columns) > maxColumns {
		return nil, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "a sheet holds at most %d columns", maxColumns).WithHint(otherFormats)
	}
	cells, err := newCells(columns, style)
	if err != nil {
		return nil, err
	}
	f := &file{columns: columns, out: bufio.NewWriterSize(out, bufferBytes), rows: 1}
	f.archive = zip.NewWriter(f.out)
	compressor, err := flate.NewWriter(nil, flate.BestSpeed)
	if err != nil {
		return nil, err
	}
	f.archive.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) {
		compressor.Reset(to)
		return compressor, nil
	})
	for _, part := range append(fixedParts, [2]string{"xl/worksheets/sheet1.xml", sheetStart(cells)}) {
		if f.sheet, err = f.archive.Create(part[0]); err != nil {
			return nil, err
		}
		if _, err := io.WriteString(f.sheet, declaration+part[1]); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// sheetStart keeps the headings in view, and makes each column wide enough that no date shows as hashes.
func sheetStart(cells []*cell) string {
	start := []byte(`<worksheet ` + mainNamespace + `><sheetViews><sheetView workbookViewId="0">` +
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><cols>`)
	for i, c := range cells {
		const usualWidth, margin = 20, 2
		start = fmt.Appendf(start, `<col min="%[1]d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, max(usualWidth, utf8.RuneCountInString(c.text.Name)+margin))
	}
	start = append(start, "</cols><sheetData><row>"...)
	for _, c := range cells {
		start = appendText(start, headingFormat, []byte(c.text.Name))
	}
	return string(start) + "</row>"
}

// Close implements tabular.File.
func (f *file) Close() error {
	_, err := io.WriteString(f.sheet, "</sheetData></worksheet>")
	return cmp.Or(err, f.archive.Close(), f.out.Flush())
}

type group struct {
	*file
	cells []*cell
	style *types.Style
	text  []byte
	count int
}

// NewGroup implements tabular.File.
func (f *file) NewGroup(style *types.Style) (tabular.Group, error) {
	cells, err := newCells(f.columns, style)
	return &group{file: f, cells: cells, style: style}, err
}

// Add implements tabular.Group.
func (g *group) Add(rows *batch.Batch) (err error) {
	g.count += len(rows.Rows)
	for _, row := range rows.Rows {
		g.text = append(g.text, "<row>"...)
		for i, c := range g.cells {
			if g.text, err = c.append(g.text, rows.Columns[i].Element(row)); err != nil {
				return err
			}
		}
		if g.text, err = g.style.Reserve(append(g.text, "</row>"...), 0); err != nil {
			return err
		}
	}
	return nil
}

// IsFull implements tabular.Group.
func (g *group) IsFull() bool { return len(g.text) >= groupBytes }

// Flush implements tabular.Group.
func (g *group) Flush() error {
	g.rows += g.count
	if g.rows > maxRows {
		return sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "a sheet holds at most %d rows below its headings, and there are more", maxRows-1).
			WithHint("Choose fewer with WHERE or LIMIT. " + otherFormats)
	}
	_, err := g.sheet.Write(g.text)
	g.text, g.count = g.text[:0], 0
	return err
}
