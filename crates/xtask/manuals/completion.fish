complete -c tutti -f -n __fish_use_subcommand -a '@COMMANDS@'
complete -c tutti -n '__fish_seen_subcommand_from run; and string match -q -- "-*" (commandline -ct)' -a '@OPTIONS@'
complete -c mpiexec -c mpirun -n 'string match -q -- "-*" (commandline -ct)' -a '@OPTIONS@'
