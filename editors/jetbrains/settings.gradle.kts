rootProject.name = "jolli-memory"
