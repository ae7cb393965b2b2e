<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.example</groupId>
    <artifactId>consumers</artifactId>
    <version>1</version>
  </parent>

  <artifactId>bare</artifactId>
  <description>The starter alone.</description>

  <build>
    <plugins>
      <!-- DependenciesTest reads this tree. It is verbose, so that it also has what a test library brings too. -->
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.11.0</version>
        <executions>
          <execution>
            <phase>process-test-resources</phase>
            <goals>
              <goal>tree</goal>
            </goals>
            <configuration>
              <verbose>true</verbose>
              <tokens>whitespace</tokens>
              <outputFile>${project.build.testOutputDirectory}/dependency-tree.txt</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
