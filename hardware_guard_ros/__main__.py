from hardware_guard_ros.cli import main

main()
