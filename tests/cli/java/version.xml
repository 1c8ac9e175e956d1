<package name="Checks" version="0.0.1">
  <depends on="BEAST.base" atleast="2.7.0"/>
  <depends on="Stemcrown" atleast="0.1.0"/>
  <service type="beast.base.core.BEASTInterface">
    <provider classname="checks.WrongDraw"/>
    <!-- Debian's copy of BEAST declares none of BEAUti's classes. -->
    <provider classname="beastfx.app.beauti.Fragment"/>
    <provider classname="beastfx.app.inputeditor.BeautiAlignmentProvider"/>
    <provider classname="beastfx.app.inputeditor.BeautiConfig"/>
    <provider classname="beastfx.app.inputeditor.BeautiConnector"/>
    <provider classname="beastfx.app.inputeditor.BeautiPanelConfig"/>
    <provider classname="beastfx.app.inputeditor.BeautiSubTemplate"/>
  </service>
  <service type="beastfx.app.inputeditor.InputEditor">
    <provider classname="beastfx.app.inputeditor.StringInputEditor"/>
  </service>
</package>
