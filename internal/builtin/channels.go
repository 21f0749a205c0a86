package builtin

import (
	"earshot/internal/channel"
)

// Channels lists the ways of reaching the owner.
func Channels() []channel.Type {
	return []channel.Type{}
}
