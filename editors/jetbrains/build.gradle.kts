plugins {
  java
  id("org.jetbrains.intellij.platform") version "2.20.1"
}

version = Regex("__version__ = \"(.+)\"").find(file("../../jolli_server/__init__.py").readText())!!.groupValues[1]

repositories {
  mavenCentral()
  intellijPlatform { defaultRepositories() }
}

dependencies {
  implementation("com.google.code.gson:gson:2.10.1")
  intellijPlatform { intellijIdeaCommunity("2024.3") }
}

// `make jetbrains-server` puts the server's wheel there.
sourceSets.main { resources.srcDir("dist") }

tasks.withType<JavaCompile> {
  options.release = 17
  options.encoding = "UTF-8"
}

intellijPlatform {
  buildSearchableOptions = false
  instrumentCode = false
  pluginConfiguration.ideaVersion {
    sinceBuild = "243"
    untilBuild = provider { null }
  }
  pluginVerification.ides { recommended() }
}
