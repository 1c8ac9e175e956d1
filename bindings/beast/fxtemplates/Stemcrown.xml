<!-- Adds a tree prior and a clock to BEAUti's menus. -->
<beast version="2.7" namespace="beast.base.inference:beast.base.evolution.operator">
  <mergewith point="treePriorTemplates">
    <subtemplate id="StemcrownBirthDeath" class="stemcrown.beast.CalibratedBirthDeath" mainid="StemcrownBirthDeath.t:$(n)"
                 suppressInputs="stemcrown.beast.CalibratedBirthDeath.calibration,stemcrown.beast.CalibratedBirthDeath.construction">
<![CDATA[
      <distribution id="StemcrownBirthDeath.t:$(n)" spec="stemcrown.beast.CalibratedBirthDeath" tree="@Tree.t:$(n)" origin="4600">
        <parameter id="stemcrownBirth.t:$(n)" name="birth" value="1.0" lower="0.0"/>
        <parameter id="stemcrownDeath.t:$(n)" name="death" value="0.5" lower="0.0"/>
        <parameter id="stemcrownSampling.t:$(n)" name="sampling" value="1.0" lower="0.0" upper="1.0" estimate="false"/>
      </distribution>
      <prior id="StemcrownBirthPrior.t:$(n)" x="@stemcrownBirth.t:$(n)"><LogNormal name="distr" M="-1.0" S="2.0"/></prior>
      <prior id="StemcrownDeathPrior.t:$(n)" x="@stemcrownDeath.t:$(n)"><LogNormal name="distr" M="-2.0" S="2.0"/></prior>
      <prior id="StemcrownSamplingPrior.t:$(n)" x="@stemcrownSampling.t:$(n)"><Uniform name="distr"/></prior>
      <operator id="StemcrownBirthScaler.t:$(n)" spec="kernel.BactrianScaleOperator" parameter="@stemcrownBirth.t:$(n)" scaleFactor="0.3" weight="3"/>
      <operator id="StemcrownDeathScaler.t:$(n)" spec="kernel.BactrianScaleOperator" parameter="@stemcrownDeath.t:$(n)" scaleFactor="0.3" weight="3"/>
      <operator id="StemcrownSamplingScaler.t:$(n)" spec="kernel.BactrianScaleOperator" parameter="@stemcrownSampling.t:$(n)" scaleFactor="0.3" weight="1"/>
      <operator id="StemcrownSubtreeRedraw.t:$(n)" spec="stemcrown.beast.SubtreeRedraw" prior="@StemcrownBirthDeath.t:$(n)" weight="20"/>
]]>
      <plate fragment="TreeOperators" var="m" range="StemcrownBirthDeath"/>
      <connect srcID="StemcrownBirthDeath.t:$(n)" targetID="prior" inputName="distribution" if="inposterior(StemcrownBirthDeath.t:$(n)) and Tree.t:$(n)/estimate=true">Birth-death prior on tree t:$(n)</connect>
      <connect srcID="StemcrownBirthDeath.t:$(n)" targetID="tracelog" inputName="log" if="inposterior(StemcrownBirthDeath.t:$(n)) and Tree.t:$(n)/estimate=true"/>
      <connect srcID="StemcrownSubtreeRedraw.t:$(n)" targetID="mcmc" inputName="operator" if="inposterior(StemcrownBirthDeath.t:$(n)) and Tree.t:$(n)/estimate=true">Draws clades of tree t:$(n) from their exact prior</connect>
      <plate var="p" range="Birth,Death,Sampling">
        <connect srcID="stemcrown$(p).t:$(n)" targetID="state" inputName="stateNode" if="inposterior(StemcrownBirthDeath.t:$(n)) and stemcrown$(p).t:$(n)/estimate=true"/>
        <connect srcID="stemcrown$(p).t:$(n)" targetID="tracelog" inputName="log" if="inposterior(StemcrownBirthDeath.t:$(n)) and stemcrown$(p).t:$(n)/estimate=true"/>
        <connect srcID="Stemcrown$(p)Prior.t:$(n)" targetID="prior" inputName="distribution" if="inposterior(StemcrownBirthDeath.t:$(n)) and stemcrown$(p).t:$(n)/estimate=true">$(p) of tree t:$(n)</connect>
        <connect srcID="Stemcrown$(p)Scaler.t:$(n)" targetID="mcmc" inputName="operator" if="inposterior(StemcrownBirthDeath.t:$(n)) and stemcrown$(p).t:$(n)/estimate=true">Scales $(p) of tree t:$(n)</connect>
      </plate>
    </subtemplate>
  </mergewith>

  <mergewith point="clockModelTemplates">
    <subtemplate id="StemcrownRelaxedClock" class="beast.base.evolution.branchratemodel.UCRelaxedClockModel" mainid="StemcrownRelaxedClock.c:$(n)"
                 suppressInputs="beast.base.evolution.branchratemodel.UCRelaxedClockModel.distr,beast.base.evolution.branchratemodel.UCRelaxedClockModel.normalize,beast.base.evolution.branchratemodel.UCRelaxedClockModel.numberOfDiscreteRates,beast.base.evolution.branchratemodel.UCRelaxedClockModel.rateQuantiles,beast.base.evolution.branchratemodel.UCRelaxedClockModel.rates">
<![CDATA[
      <branchRateModel id="StemcrownRelaxedClock.c:$(n)" spec="UCRelaxedClockModel" tree="@Tree.t:$(n)">
        <parameter id="stemcrownMean.c:$(n)" name="clock.rate" value="1.0" lower="0.0" estimate="false"/>
        <parameter id="stemcrownRates.c:$(n)" name="rates" value="1.0" lower="1e-100"/>
        <LogNormal id="StemcrownRateLaw.c:$(n)" name="distr" M="1.0" meanInRealSpace="true">
          <parameter id="stemcrownSd.c:$(n)" name="S" value="0.3" lower="0.0"/>
        </LogNormal>
      </branchRateModel>
      <prior id="StemcrownRatesPrior.c:$(n)" x="@stemcrownRates.c:$(n)" distr="@StemcrownRateLaw.c:$(n)"/>
      <prior id="StemcrownMeanPrior.c:$(n)" x="@stemcrownMean.c:$(n)"><LogNormal name="distr" M="-5.0" S="3.0"/></prior>
      <prior id="StemcrownSdPrior.c:$(n)" x="@stemcrownSd.c:$(n)"><Gamma name="distr" alpha="2.0" beta="0.2"/></prior>
      <operator id="StemcrownRatesScaler.c:$(n)" spec="kernel.BactrianScaleOperator" parameter="@stemcrownRates.c:$(n)" scaleFactor="0.2" weight="40"/>
      <operator id="StemcrownMeanScaler.c:$(n)" spec="kernel.BactrianScaleOperator" parameter="@stemcrownMean.c:$(n)" scaleFactor="0.1" weight="1"/>
      <operator id="StemcrownSdScaler.c:$(n)" spec="kernel.BactrianScaleOperator" parameter="@stemcrownSd.c:$(n)" scaleFactor="0.1" weight="1"/>
      <operator id="StemcrownJointDraw.c:$(n)" spec="stemcrown.beast.JointDraw" tree="@Tree.t:$(n)" weight="100"/>
]]>
      <plate var="p" range="Rates,Mean,Sd">
        <connect srcID="stemcrown$(p).c:$(n)" targetID="state" inputName="stateNode" if="inlikelihood(stemcrown$(p).c:$(n)) and stemcrown$(p).c:$(n)/estimate=true"/>
        <connect srcID="Stemcrown$(p)Prior.c:$(n)" targetID="prior" inputName="distribution" if="inlikelihood(stemcrown$(p).c:$(n)) and stemcrown$(p).c:$(n)/estimate=true">$(p) of clock c:$(n)</connect>
        <connect srcID="Stemcrown$(p)Scaler.c:$(n)" targetID="mcmc" inputName="operator" if="inlikelihood(stemcrown$(p).c:$(n)) and stemcrown$(p).c:$(n)/estimate=true">Scales $(p) of clock c:$(n)</connect>
      </plate>
      <connect srcID="stemcrownMean.c:$(n)" targetID="tracelog" inputName="log" if="inlikelihood(stemcrownMean.c:$(n)) and stemcrownMean.c:$(n)/estimate=true"/>
      <connect srcID="stemcrownSd.c:$(n)" targetID="tracelog" inputName="log" if="inlikelihood(stemcrownSd.c:$(n))"/>
      <connect srcID="StemcrownJointDraw.c:$(n)" targetID="mcmc" inputName="operator" if="inlikelihood(StemcrownRelaxedClock.c:$(n)) and Tree.t:$(n)/estimate=true">Draws all the ages of tree t:$(n) at once</connect>
      <connect srcID="Tree.t:$(n)" targetID="StemcrownRelaxedClock.c:$(n)" inputName="tree" if="inlikelihood(StemcrownRelaxedClock.c:$(n))"/>
      <connect srcID="Tree.t:$(n)" targetID="StemcrownJointDraw.c:$(n)" inputName="tree" if="inlikelihood(StemcrownRelaxedClock.c:$(n))"/>
      <connect srcID="StemcrownRelaxedClock.c:$(n)" targetID="TreeWithMetaDataLogger.t:$(n)" inputName="branchratemodel" if="inposterior(StemcrownRelaxedClock.c:$(n))"/>
    </subtemplate>
  </mergewith>
</beast>
