<idea-plugin>
  <id>jolli.memory</id>
  <name>Jolli Memory</name>
  <vendor>Jolli</vendor>
  <description>Keeps the reasoning behind AI-assisted commits, and shows it beside your code.</description>
  <depends>com.intellij.modules.platform</depends>

  <extensions defaultExtensionNs="com.intellij">
    <toolWindow id="Jolli" anchor="right" icon="/icons/jolli.svg" factoryClass="jolli.ide.SidebarFactory"/>
    <fileEditorProvider implementation="jolli.ide.PagesTab"/>
    <projectConfigurable id="jolli.server" parentId="tools" displayName="Jolli" nonDefaultProject="true"
                         instance="jolli.ide.ServerSettings"/>
    <notificationGroup id="Jolli" displayType="BALLOON"/>
  </extensions>

  <actions>
    <action id="jolli.why" class="jolli.ide.JolliAction$Why" text="Jolli: Why Is This Line Here?">
      <add-to-group group-id="EditorPopupMenu" anchor="last"/>
    </action>
    <action id="jolli.addNote" class="jolli.ide.JolliAction$AddNote" text="Jolli: Add to Working Memory">
      <add-to-group group-id="EditorPopupMenu" anchor="last"/>
    </action>
    <action id="jolli.commit" class="jolli.ide.JolliAction$Commit" text="Jolli: AI Commit">
      <add-to-group group-id="ToolsMenu" anchor="last"/>
    </action>
  </actions>
</idea-plugin>
