module github.com/pgsift/pgsift/bench/tpch

go 1.26.8

require github.com/pingcap/go-tpc v1.0.7
