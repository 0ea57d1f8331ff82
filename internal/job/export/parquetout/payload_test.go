package parquetout

import (
	"math"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func TestPayloadsAreTheLibrarys(t *testing.T) {
	text := []byte("0123456789abcdef")
	for want, p := range map[parquet.Value]payload{
		parquet.BooleanValue(true): ofWord(1), parquet.Int32Value(-5): ofWord(-5), parquet.Int64Value(math.MinInt64): ofWord(math.MinInt64),
		parquet.FloatValue(-1.5): ofWord(int64(math.Float32bits(-1.5))), parquet.DoubleValue(0.1): ofWord(int64(math.Float64bits(0.1))),
		parquet.ByteArrayValue(text): ofBytes(text), parquet.FixedLenByteArrayValue(text): ofBytes(text),
	} {
		model := parquet.ZeroValue(want.Kind()).Level(1, 2, 3)
		if got := appendValue(nil, &model, p)[0]; got != want.Level(1, 2, 3) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
