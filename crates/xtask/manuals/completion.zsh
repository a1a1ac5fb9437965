#compdef mpiexec mpirun tutti
if [[ $service == tutti && $CURRENT == 2 ]]; then
    compadd -- @COMMANDS@
elif [[ $PREFIX == -* && ($service != tutti || $words[2] == run) ]]; then
    compadd -- @OPTIONS@
else
    _files
fi
