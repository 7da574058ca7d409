<?xml version="1.0"?>
<!-- Two six-joint arms with parallel grippers, side by side on a table whose top is at z = 0. -->
<robot name="two_arms">
  <material name="wood"><color rgba="0.76 0.63 0.45 1"/></material>
  <material name="shell"><color rgba="0.85 0.87 0.9 1"/></material>
  <material name="dark"><color rgba="0.2 0.22 0.26 1"/></material>
  <link name="world"/>
  <link name="table">
    <visual><origin xyz="0.3 0 -0.02"/><geometry><box size="1.1 1.5 0.04"/></geometry><material name="wood"/></visual>
    <collision><origin xyz="0.3 0 -0.02"/><geometry><box size="1.1 1.5 0.04"/></geometry></collision>
    <inertial><origin xyz="0.3 0 -0.02"/><mass value="30"/><inertia ixx="5.63" iyy="3.03" izz="8.65" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="table_mount" type="fixed">
    <parent link="world"/><child link="table"/><origin xyz="0 0 0"/>
  </joint>

  <link name="left_base">
    <visual><origin xyz="0 0 0.04"/><geometry><cylinder radius="0.06" length="0.08"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0 0.04"/><geometry><cylinder radius="0.06" length="0.08"/></geometry></collision>
    <inertial><origin xyz="0 0 0.04"/><mass value="2.0"/><inertia ixx="0.00287" iyy="0.00287" izz="0.0036" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_mount" type="fixed">
    <parent link="table"/><child link="left_base"/><origin xyz="0 0.35 0"/>
  </joint>
  <link name="left_shoulder">
    <visual><origin xyz="0 0 0.06"/><geometry><cylinder radius="0.05" length="0.12"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.06"/><geometry><cylinder radius="0.05" length="0.12"/></geometry></collision>
    <inertial><origin xyz="0 0 0.06"/><mass value="1.5"/><inertia ixx="0.00274" iyy="0.00274" izz="0.00188" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_joint1" type="revolute">
    <parent link="left_base"/><child link="left_shoulder"/><origin xyz="0 0 0.08"/>
    <axis xyz="0 0 1"/><limit lower="-2.9" upper="2.9" velocity="2.5" effort="80"/>
  </joint>
  <link name="left_upper_arm">
    <visual><origin xyz="0 0 0.16"/><geometry><cylinder radius="0.035" length="0.32"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.16"/><geometry><cylinder radius="0.035" length="0.32"/></geometry></collision>
    <inertial><origin xyz="0 0 0.16"/><mass value="1.4"/><inertia ixx="0.0124" iyy="0.0124" izz="0.000858" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_joint2" type="revolute">
    <parent link="left_shoulder"/><child link="left_upper_arm"/><origin xyz="0 0 0.09"/>
    <axis xyz="0 1 0"/><limit lower="-1.75" upper="1.75" velocity="2.5" effort="80"/>
  </joint>
  <link name="left_elbow">
    <visual><origin xyz="0 0 0.045"/><geometry><cylinder radius="0.038" length="0.15"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0 0.045"/><geometry><cylinder radius="0.038" length="0.15"/></geometry></collision>
    <inertial><origin xyz="0 0 0.045"/><mass value="0.8"/><inertia ixx="0.00179" iyy="0.00179" izz="0.000578" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_joint3" type="revolute">
    <parent link="left_upper_arm"/><child link="left_elbow"/><origin xyz="0 0 0.32"/>
    <axis xyz="0 1 0"/><limit lower="-2.4" upper="2.4" velocity="2.5" effort="50"/>
  </joint>
  <link name="left_forearm">
    <visual><origin xyz="0 0 0.08"/><geometry><cylinder radius="0.028" length="0.16"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.08"/><geometry><cylinder radius="0.028" length="0.16"/></geometry></collision>
    <inertial><origin xyz="0 0 0.08"/><mass value="0.6"/><inertia ixx="0.0014" iyy="0.0014" izz="0.000235" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_joint4" type="revolute">
    <parent link="left_elbow"/><child link="left_forearm"/><origin xyz="0 0 0.12"/>
    <axis xyz="0 0 1"/><limit lower="-3.1" upper="3.1" velocity="3.2" effort="20"/>
  </joint>
  <link name="left_wrist">
    <visual><origin xyz="0 0 0.025"/><geometry><cylinder radius="0.03" length="0.1"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0 0.025"/><geometry><cylinder radius="0.03" length="0.1"/></geometry></collision>
    <inertial><origin xyz="0 0 0.025"/><mass value="0.35"/><inertia ixx="0.00037" iyy="0.00037" izz="0.000157" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_joint5" type="revolute">
    <parent link="left_forearm"/><child link="left_wrist"/><origin xyz="0 0 0.18"/>
    <axis xyz="0 1 0"/><limit lower="-1.9" upper="1.9" velocity="3.2" effort="20"/>
  </joint>
  <link name="left_hand">
    <visual><origin xyz="0 0 0.02"/><geometry><box size="0.04 0.1 0.04"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.02"/><geometry><box size="0.04 0.1 0.04"/></geometry></collision>
    <inertial><origin xyz="0 0 0.02"/><mass value="0.3"/><inertia ixx="0.00029" iyy="8e-05" izz="0.00029" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_joint6" type="revolute">
    <parent link="left_wrist"/><child link="left_hand"/><origin xyz="0 0 0.075"/>
    <axis xyz="0 0 1"/><limit lower="-3.1" upper="3.1" velocity="3.2" effort="10"/>
  </joint>
  <link name="left_finger_a">
    <visual><origin xyz="0 0.004 0.03"/><geometry><box size="0.016 0.008 0.06"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0.004 0.03"/><geometry><box size="0.016 0.008 0.06"/></geometry></collision>
    <inertial><origin xyz="0 0.004 0.03"/><mass value="0.03"/><inertia ixx="9.16e-06" iyy="9.64e-06" izz="8e-07" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_finger" type="prismatic">
    <parent link="left_hand"/><child link="left_finger_a"/><origin xyz="0 0 0.04"/>
    <axis xyz="0 1 0"/><limit lower="0" upper="0.04" velocity="0.2" effort="80"/>
  </joint>
  <link name="left_finger_b">
    <visual><origin xyz="0 -0.004 0.03"/><geometry><box size="0.016 0.008 0.06"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 -0.004 0.03"/><geometry><box size="0.016 0.008 0.06"/></geometry></collision>
    <inertial><origin xyz="0 -0.004 0.03"/><mass value="0.03"/><inertia ixx="9.16e-06" iyy="9.64e-06" izz="8e-07" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="left_finger_mirror" type="prismatic">
    <parent link="left_hand"/><child link="left_finger_b"/><origin xyz="0 0 0.04"/>
    <axis xyz="0 -1 0"/><limit lower="0" upper="0.04" velocity="0.2" effort="80"/>
    <mimic joint="left_finger"/>
  </joint>
  <link name="left_tool"/>
  <joint name="left_tool_mount" type="fixed">
    <parent link="left_hand"/><child link="left_tool"/><origin xyz="0 0 0.095"/>
  </joint>

  <link name="right_base">
    <visual><origin xyz="0 0 0.04"/><geometry><cylinder radius="0.06" length="0.08"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0 0.04"/><geometry><cylinder radius="0.06" length="0.08"/></geometry></collision>
    <inertial><origin xyz="0 0 0.04"/><mass value="2.0"/><inertia ixx="0.00287" iyy="0.00287" izz="0.0036" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_mount" type="fixed">
    <parent link="table"/><child link="right_base"/><origin xyz="0 -0.35 0"/>
  </joint>
  <link name="right_shoulder">
    <visual><origin xyz="0 0 0.06"/><geometry><cylinder radius="0.05" length="0.12"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.06"/><geometry><cylinder radius="0.05" length="0.12"/></geometry></collision>
    <inertial><origin xyz="0 0 0.06"/><mass value="1.5"/><inertia ixx="0.00274" iyy="0.00274" izz="0.00188" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_joint1" type="revolute">
    <parent link="right_base"/><child link="right_shoulder"/><origin xyz="0 0 0.08"/>
    <axis xyz="0 0 1"/><limit lower="-2.9" upper="2.9" velocity="2.5" effort="80"/>
  </joint>
  <link name="right_upper_arm">
    <visual><origin xyz="0 0 0.16"/><geometry><cylinder radius="0.035" length="0.32"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.16"/><geometry><cylinder radius="0.035" length="0.32"/></geometry></collision>
    <inertial><origin xyz="0 0 0.16"/><mass value="1.4"/><inertia ixx="0.0124" iyy="0.0124" izz="0.000858" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_joint2" type="revolute">
    <parent link="right_shoulder"/><child link="right_upper_arm"/><origin xyz="0 0 0.09"/>
    <axis xyz="0 1 0"/><limit lower="-1.75" upper="1.75" velocity="2.5" effort="80"/>
  </joint>
  <link name="right_elbow">
    <visual><origin xyz="0 0 0.045"/><geometry><cylinder radius="0.038" length="0.15"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0 0.045"/><geometry><cylinder radius="0.038" length="0.15"/></geometry></collision>
    <inertial><origin xyz="0 0 0.045"/><mass value="0.8"/><inertia ixx="0.00179" iyy="0.00179" izz="0.000578" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_joint3" type="revolute">
    <parent link="right_upper_arm"/><child link="right_elbow"/><origin xyz="0 0 0.32"/>
    <axis xyz="0 1 0"/><limit lower="-2.4" upper="2.4" velocity="2.5" effort="50"/>
  </joint>
  <link name="right_forearm">
    <visual><origin xyz="0 0 0.08"/><geometry><cylinder radius="0.028" length="0.16"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.08"/><geometry><cylinder radius="0.028" length="0.16"/></geometry></collision>
    <inertial><origin xyz="0 0 0.08"/><mass value="0.6"/><inertia ixx="0.0014" iyy="0.0014" izz="0.000235" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_joint4" type="revolute">
    <parent link="right_elbow"/><child link="right_forearm"/><origin xyz="0 0 0.12"/>
    <axis xyz="0 0 1"/><limit lower="-3.1" upper="3.1" velocity="3.2" effort="20"/>
  </joint>
  <link name="right_wrist">
    <visual><origin xyz="0 0 0.025"/><geometry><cylinder radius="0.03" length="0.1"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0 0.025"/><geometry><cylinder radius="0.03" length="0.1"/></geometry></collision>
    <inertial><origin xyz="0 0 0.025"/><mass value="0.35"/><inertia ixx="0.00037" iyy="0.00037" izz="0.000157" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_joint5" type="revolute">
    <parent link="right_forearm"/><child link="right_wrist"/><origin xyz="0 0 0.18"/>
    <axis xyz="0 1 0"/><limit lower="-1.9" upper="1.9" velocity="3.2" effort="20"/>
  </joint>
  <link name="right_hand">
    <visual><origin xyz="0 0 0.02"/><geometry><box size="0.04 0.1 0.04"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.02"/><geometry><box size="0.04 0.1 0.04"/></geometry></collision>
    <inertial><origin xyz="0 0 0.02"/><mass value="0.3"/><inertia ixx="0.00029" iyy="8e-05" izz="0.00029" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_joint6" type="revolute">
    <parent link="right_wrist"/><child link="right_hand"/><origin xyz="0 0 0.075"/>
    <axis xyz="0 0 1"/><limit lower="-3.1" upper="3.1" velocity="3.2" effort="10"/>
  </joint>
  <link name="right_finger_a">
    <visual><origin xyz="0 0.004 0.03"/><geometry><box size="0.016 0.008 0.06"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0.004 0.03"/><geometry><box size="0.016 0.008 0.06"/></geometry></collision>
    <inertial><origin xyz="0 0.004 0.03"/><mass value="0.03"/><inertia ixx="9.16e-06" iyy="9.64e-06" izz="8e-07" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_finger" type="prismatic">
    <parent link="right_hand"/><child link="right_finger_a"/><origin xyz="0 0 0.04"/>
    <axis xyz="0 1 0"/><limit lower="0" upper="0.04" velocity="0.2" effort="80"/>
  </joint>
  <link name="right_finger_b">
    <visual><origin xyz="0 -0.004 0.03"/><geometry><box size="0.016 0.008 0.06"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 -0.004 0.03"/><geometry><box size="0.016 0.008 0.06"/></geometry></collision>
    <inertial><origin xyz="0 -0.004 0.03"/><mass value="0.03"/><inertia ixx="9.16e-06" iyy="9.64e-06" izz="8e-07" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_finger_mirror" type="prismatic">
    <parent link="right_hand"/><child link="right_finger_b"/><origin xyz="0 0 0.04"/>
    <axis xyz="0 -1 0"/><limit lower="0" upper="0.04" velocity="0.2" effort="80"/>
    <mimic joint="right_finger"/>
  </joint>
  <link name="right_tool"/>
  <joint name="right_tool_mount" type="fixed">
    <parent link="right_hand"/><child link="right_tool"/><origin xyz="0 0 0.095"/>
  </joint>
</robot>
