<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>com.example</groupId>
  <artifactId>consumers</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <description>Applications that use the installed starter, as anyone's would. scripts/test-consumers runs them.</description>

  <modules>
    <module>guide</module>
    <module>bare</module>
    <module>redis</module>
    <module>web</module>
    <module>kotlin</module>
    <module>catalogue-library</module>
    <module>adopting</module>
    <module>spring-map</module>
    <module>spring-caffeine</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>17</maven.compiler.release>
    <maven.compiler.parameters>true</maven.compiler.parameters>
    <stampede.version>0.1.0-SNAPSHOT</stampede.version>
    <!-- The script sets these for each of its runs. -->
    <boot.version>4.2.0</boot.version>
    <boot.major>4</boot.major>
    <kotlin.version>2.4.21</kotlin.version>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>${boot.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>io.stampede</groupId>
      <artifactId>stampede-spring-boot-starter</artifactId>
      <version>${stampede.version}</version>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-test</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <directory>target/${boot.version}</directory>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.3.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.6</version>
        <configuration>
          <failIfNoTests>true</failIfNoTests>
          <argLine>-XX:TieredStopAtLevel=1</argLine>
          <systemPropertyVariables>
            <expected.boot>${boot.version}</expected.boot>
            <spring.main.banner-mode>off</spring.main.banner-mode>
            <logging.level.root>warn</logging.level.root>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>no-virtual-threads</id>
      <activation>
        <jdk>[17,21)</jdk>
      </activation>
      <properties>
        <excludedGroups>virtual-threads</excludedGroups>
      </properties>
    </profile>
  </profiles>
</project>
