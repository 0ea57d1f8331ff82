package types

import (
	"encoding/binary"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pgsift/pgsift/internal/value/geometry"
)

// The geometric types are float8s. A path has before them the number of its points, whether
// it is closed, and padding. A polygon has the number of its points and their bounding box.
const (
	pathHeader    = 12
	polygonHeader = 4 + 32
	pointSize     = 16
	// coordinate stands for a number in a layout.
	coordinate = '#'
)

// shapes has the layout in which each kind of fixed size is printed, and a pattern for the layouts
// that are read, in which P is a point.
var shapes = map[Kind]struct{ printed, read string }{
	Point:   {"(#,#)", `P`},
	Segment: {"[(#,#),(#,#)]", `P,P|\(P,P\)|\[P,P\]`},
	Box:     {"(#,#),(#,#)", `P,P|\(P,P\)`},
	Line:    {"{#,#,#}", `\{#,#,#\}`},
	Circle:  {"<(#,#),#>", `P,#|<P,#>|\(P,#\)`},
	Path:    {read: `P(,P)*|\(P(,P)*\)|\[P(,P)*\]`},
	Polygon: {read: `P(,P)*|\(P(,P)*\)`},
}

var shapePatterns = sync.OnceValue(func() map[Kind]*regexp.Regexp {
	patterns := map[Kind]*regexp.Regexp{}
	for kind, shape := range shapes {
		patterns[kind] = regexp.MustCompile("^(" + strings.ReplaceAll(shape.read, "P", `(#,#|\(#,#\))`) + ")$")
	}
	return patterns
})

func shapeForms() map[Kind]form {
	all := map[Kind]form{}
	for kind := range shapes {
		f := form{printer: (*Type).shapePrinter, parse: parsesBy((*Type).parseShape), wire: listOf(0, 8)}
		if storedSizes[kind] == 0 {
			f.sound, f.wire = (*Type).soundPoints, wireForm{(*Type).pointsSender, (*Type).receivePoints}
		}
		if kind == Box {
			f.wire.receive = (*Type).receivePoints
		}
		all[kind] = f
	}
	return all
}

func (t *Type) pointsStart() int {
	if t.Kind == Path {
		return pathHeader
	}
	return polygonHeader
}

func (t *Type) soundPoints(stored []byte) bool {
	return len(stored) >= t.pointsStart() && len(stored) == t.pointsStart()+pointSize*int(binary.LittleEndian.Uint32(stored))
}

func (t *Type) isOpenPath(stored []byte) bool {
	return t.Kind == Path && binary.LittleEndian.Uint32(stored[4:]) == 0
}

func (t *Type) shapePrinter(s *Style) (Printer, error) {
	printFloat := float8Format.printer(s)
	fill := func(dst []byte, layout string, numbers []byte) []byte {
		for _, c := range []byte(layout) {
			if c != coordinate {
				dst = append(dst, c)
				continue
			}
			dst, _ = printFloat(dst, Datum{Word: int64(binary.LittleEndian.Uint64(numbers))})
			numbers = numbers[8:]
		}
		return dst
	}
	if layout := shapes[t.Kind].printed; layout != "" {
		return func(dst []byte, d Datum) ([]byte, error) { return fill(dst, layout, d.Bytes), nil }, nil
	}
	return func(dst []byte, d Datum) ([]byte, error) {
		ends, layout := "()", "(#,#)"
		if t.isOpenPath(d.Bytes) {
			ends = "[]"
		}
		dst = append(dst, ends[0])
		for point := range slices.Chunk(d.Bytes[t.pointsStart():], pointSize) {
			dst, layout = fill(dst, layout, point), ",(#,#)"
		}
		return append(dst, ends[1]), nil
	}, nil
}

// parseShape takes the numbers out of the text, and checks the layout that is left.
func (t *Type) parseShape(text string) (Datum, error) {
	const punctuation = "()[]<>{},"
	var layout []byte
	var numbers []Datum
	float := Type{OID: Float8OID, Kind: Float8}
	for rest := strings.TrimLeft(text, spaces); rest != ""; rest = strings.TrimLeft(rest, spaces) {
		end := strings.IndexAny(rest, punctuation)
		if end == 0 {
			layout, rest = append(layout, rest[0]), rest[1:]
			continue
		}
		if end < 0 {
			end = len(rest)
		}
		number, err := float.parseFloat(rest[:end])
		if err != nil {
			return Datum{}, err
		}
		layout, numbers, rest = append(layout, coordinate), append(numbers, number), rest[end:]
	}
	if t.Kind == Line && shapePatterns()[Segment].Match(layout) {
		return t.lineThrough(numbers, text)
	}
	// Within this of zero, PostgreSQL's geometry takes a number for zero.
	const epsilon = 1e-6
	if !shapePatterns()[t.Kind].Match(layout) || t.Kind == Circle && numbers[2].Float() < 0 ||
		t.Kind == Line && math.Abs(numbers[0].Float()) <= epsilon && math.Abs(numbers[1].Float()) <= epsilon {
		return Datum{}, t.invalidInput(text)
	}
	return t.storedShape(numbers, layout[0] != '['), nil
}

func (t *Type) lineThrough(numbers []Datum, text string) (Datum, error) {
	from := geometry.Point{X: numbers[0].Float(), Y: numbers[1].Float()}
	to := geometry.Point{X: numbers[2].Float(), Y: numbers[3].Float()}
	if from.Same(to) {
		return Datum{}, t.invalidInput(text)
	}
	var c geometry.Calc
	line := c.LineThrough(from, to)
	return bytesDatum(line.AppendStored(nil), c.Err)
}

func (t *Type) storedShape(numbers []Datum, closed bool) Datum {
	le := binary.LittleEndian
	var stored []byte
	switch t.Kind {
	case Box:
		numbers = boundingBox(numbers)
	case Path:
		stored = le.AppendUint64(le.AppendUint32(nil, uint32(len(numbers)/2)), uint64(BoolDatum(closed).Word))
	case Polygon:
		stored, numbers = le.AppendUint32(nil, uint32(len(numbers)/2)), append(boundingBox(numbers), numbers...)
	}
	for _, number := range numbers {
		stored = le.AppendUint64(stored, uint64(number.Word))
	}
	return Datum{Bytes: stored}
}

// boundingBox returns the upper right corner, and then the lower left one.
func boundingBox(points []Datum) []Datum {
	box := slices.Concat(points[:2], points[len(points)-2:])
	for i, number := range points {
		if high := &box[i%2]; compareFloats(number, *high) > 0 {
			*high = number
		}
		if low := &box[2+i%2]; compareFloats(number, *low) < 0 {
			*low = number
		}
	}
	return box
}

func (t *Type) pointsSender(*Style) (Printer, error) {
	return func(dst []byte, d Datum) ([]byte, error) {
		if t.Kind == Path {
			dst = append(dst, byte(BoolDatum(!t.isOpenPath(d.Bytes)).Word))
		}
		dst = binary.BigEndian.AppendUint32(dst, binary.LittleEndian.Uint32(d.Bytes))
		for number := range slices.Chunk(d.Bytes[t.pointsStart():], 8) {
			dst = binary.BigEndian.AppendUint64(dst, binary.LittleEndian.Uint64(number))
		}
		return dst, nil
	}, nil
}

func (t *Type) receivePoints(sent []byte, _ int32, _ *Style) (Datum, error) {
	m := message{rest: sent}
	closed := t.Kind == Path && !slices.Contains(m.take(1), 0)
	count := 2
	if t.Kind != Box {
		count = int(m.word())
	}
	if count == 0 || len(m.rest) != count*pointSize {
		return Datum{}, t.invalidBinary()
	}
	var numbers []Datum
	for number := range slices.Chunk(m.rest, 8) {
		numbers = append(numbers, Datum{Word: int64(binary.BigEndian.Uint64(number))})
	}
	return t.storedShape(numbers, closed), nil
}
