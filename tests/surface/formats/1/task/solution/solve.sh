#!/bin/bash
echo "The cause was a rename." > /app/note.txt
