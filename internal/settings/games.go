package settings

import (
	"fmt"
	"os"
)

// ReadGames returns the games of a settings file, for a command that needs
// neither the rest of it nor the server's secrets.
func ReadGames(path string) ([]Game, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("--config: %w", err)
	}
	s := Settings{sources: map[string]string{}}
	if err = s.readFile(path, text); err == nil {
		err = checkGames(s.Games)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s.Games, nil
}
