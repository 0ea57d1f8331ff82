package parquetout

import (
	"unsafe"

	"github.com/parquet-go/parquet-go"
)

// payload is the start of a parquet.Value, and all of it that differs between a column's values. The library's constructors
// write a Value a byte at a time and then copy it whole, which stalls the processor. A test holds this to its layout.
type payload struct {
	bytes *byte
	word  uint64
}

func ofWord(word int64) payload { return payload{word: uint64(word)} }

func ofBytes(bytes []byte) payload { return payload{unsafe.SliceData(bytes), uint64(len(bytes))} }

// appendValue appends a value that has a model's kind and levels.
func appendValue(values []parquet.Value, model *parquet.Value, p payload) []parquet.Value {
	values = append(values, parquet.Value{})
	setValue(&values[len(values)-1], model, p)
	return values
}

func setValue(value, model *parquet.Value, p payload) {
	*value = *model
	*(*payload)(unsafe.Pointer(value)) = p
}
