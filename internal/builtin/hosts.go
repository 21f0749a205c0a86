package builtin

import (
	"earshot/internal/host"
)

// Hosts lists the coding agents.
func Hosts() []host.Host {
	return []host.Host{}
}
