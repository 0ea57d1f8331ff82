// Package batch holds rows as typed column vectors, with a list of the
// positions that are still selected. It is what operators pass to each other.
//
// A vector holds words or byte strings, by position. A filter moves no value: it shortens the list.
//
//	column a    7  3  9  1
//	Rows        0  1  2  3    after a > 5:    0  2
//
// A value at a position that is not listed, or that is NULL, is undefined. Rows ascend.
//
// A numeric column whose values share a scale and fit in 62 bits also has them as integers, numeric.Decimals, which the
// scan decodes as it checks them. Sums, products, comparisons with a constant and aggregates use those, and know from the
// count of bits that nothing overflows. A batch that does not fit is computed in 128 bits, with a scale for each value, and
// beyond that with math/big. A formula that only an aggregate reads is never put back in the stored form.
package batch
