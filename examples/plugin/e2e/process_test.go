package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// process is a server that the suite started.
type process struct {
	cmd     *exec.Cmd
	logPath string
}

// startProcess runs a program in the scratch folder, with no variables but the given ones.
func startProcess(program string, variables []string, args ...string) (*process, error) {
	logFile, err := os.Create(filepath.Join(scratch, filepath.Base(program)+".log"))
	if err != nil {
		return nil, err
	}
	defer logFile.Close()

	cmd := exec.Command(program, args...)
	cmd.Dir = scratch
	cmd.Env = variables
	cmd.Stdout = logFile
	cmd.Stderr = logFile
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return &process{cmd: cmd, logPath: logFile.Name()}, cmd.Start()
}

// stop ends the whole process group, because a plugin outlives its controller.
func (p *process) stop() {
	_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
	_ = p.cmd.Wait()
}

// lastLines returns the last lines of the log that have the phrase.
func (p *process) lastLines(phrase string, count int) string {
	text, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	var lines []string
	for line := range strings.Lines(string(text)) {
		if strings.Contains(line, phrase) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-count):], "")
}
