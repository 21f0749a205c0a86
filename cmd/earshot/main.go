// Reading the cgroup and naming memory regions would cost each hook call a dozen system calls.
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0
//go:debug decoratemappings=0

// Earshot puts your coding agents within reach of your phone.
package main

import (
	"os"

	"earshot/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
