//go:build !linux

package relay

var listenBatched = listenPortable
