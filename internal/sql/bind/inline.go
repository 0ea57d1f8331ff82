package bind

import "github.com/pgsift/pgsift/internal/sql/expr"

func (b *binder) inlined(call *expr.Expr) *expr.Expr { return call }
