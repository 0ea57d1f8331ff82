module github.com/pgsift/pgsift/bench/tidbench/stores

go 1.26.0

replace github.com/pgsift/pgsift => ../../..

require (
	github.com/RoaringBitmap/roaring/v2 v2.30.0
	github.com/pgsift/pgsift v0.0.0-00010101000000-000000000000
	golang.org/x/sys v0.51.0
)

require (
	github.com/bits-and-blooms/bitset v1.24.4 // indirect
	github.com/mschoch/smat v0.2.0 // indirect
)
