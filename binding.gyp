# CMakeLists.txt is the one description of the build. This file only hands node-gyp over to it.
{
  "targets": [
    {
      "target_name": "acclimate",
      "type": "none",
      "actions": [
        {
          "action_name": "cmake_build",
          "inputs": ["CMakeLists.txt"],
          # Never written, so the action always runs and CMake decides what is stale.
          "outputs": ["<(INTERMEDIATE_DIR)/always"],
          "action": ["node", "scripts/setup/index.js"],
        }
      ],
    }
  ]
}
