package sqlstate

import (
	"errors"
	"fmt"
	"testing"
)

func TestCodeSurvivesWrapping(t *testing.T) {
	plain := Unsupported("the %s", "thing")
	wrapped := fmt.Errorf("outer: %w", plain.WithHint("Do %d.", 1).WithDetail("More."))
	if want := (Error{Code: FeatureNotSupported, Message: "the thing is not supported", Detail: "More.", Hint: "Do 1."}); *From(wrapped) != want {
		t.Errorf("got %+v", *From(wrapped))
	}
	if plain.Hint != "" || plain.Detail != "" {
		t.Error("a shared error was changed")
	}
	if Is(nil, InternalError) || !Is(errors.New("foreign"), InternalError) {
		t.Error("only a foreign error is an internal one")
	}
}
