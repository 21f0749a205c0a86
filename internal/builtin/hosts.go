package builtin

import (
	"earshot/internal/host"
	"earshot/internal/host/claude"
	"earshot/internal/host/dsh"
)

// Hosts lists the coding agents.
func Hosts() []host.Host {
	return []host.Host{
		dsh.Host(),
		claude.Host(),
	}
}
