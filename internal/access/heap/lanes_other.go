//go:build !amd64

package heap

import "github.com/pgsift/pgsift/internal/format/page"

var (
	usable  = []kernels{portable}
	fastest = portable
)

func takeNormal(out *Tuples, p *page.Page, first uint64, n, last int) int {
	return takeNormalPortable(out, p, first, n, last)
}
